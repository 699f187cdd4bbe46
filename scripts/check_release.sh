#!/usr/bin/env bash
# Uses the committed state as a stranger would: as packages, from a git URL, installed, one feature at a time, and as a
# wheel. With --quick, only the packages in a crate outside the checkout, the program from a git URL, and the wheel.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$root/target}"
# Burn is built several times, so nothing is optimised and the jobs use the quickest model.
export CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
crates=$(ls crates | grep -v landca-py)

# Cargo would take what it built from an earlier commit of this repository's URL for the present one.
cargo clean -q $(printf -- '-p %s ' $crates)

# The builds below verify the packages.
cargo package --no-verify --allow-dirty $(printf -- '-p %s ' $crates)
version=$(cargo pkgid -p landca | sed 's/.*[#@]//')
patches=()
for crate in $crates; do
    tar -xzf "$CARGO_TARGET_DIR/package/$crate-$version.crate" -C "$scratch"
    package="$scratch/$crate-$version"
    test -s "$package/LICENSE"
    test -s "$package/README.md"
    grep -q '^rust-version' "$package/Cargo.toml"
    patches+=(--config "patch.crates-io.$crate.path='$package'")
done

# Builds and runs the first example in a new crate that has this dependency.
run_outside() {
    mkdir -p "$scratch/user/src"
    sed 's/"auto"/"logistic"/' "$root/crates/landca/examples/arrays.rs" >"$scratch/user/src/main.rs"
    printf '[package]\nname = "user"\nedition = "2024"\n[dependencies]\nlandca = %s\n' "$1" >"$scratch/user/Cargo.toml"
    cp "$root/Cargo.lock" "$scratch/user"
    (cd "$scratch/user" && cargo run "${@:2}")
}
run_outside "\"$version\"" "${patches[@]}"

cargo install --debug --locked --git "file://$root" landca-cli --root "$scratch" \
    --config profile.dev.package.burn-flex.opt-level=0
(cd "$scratch" && bin/landca demo --model constant && test -s demo/validate/report.html)

if [ "${1:-}" != --quick ]; then
    run_outside "{ git = \"file://$root\" }"
    cargo install --debug --force --path "$scratch/landca-cli-$version" --root "$scratch" "${patches[@]}"
    "$scratch/bin/landca" --version
    for feature in "" geopackage ndarray gpu; do
        cargo check -p landca --no-default-features --features "$feature"
    done
fi
scripts/check_wheel.sh
echo "The release checks passed."
