//! Words and numbers, made safe and readable.

pub use ca_study::grouped;

/// Two slugs and an ending fit in the 255 bytes of a file name.
const MAX_SLUG_BYTES: usize = 64;

/// Text for the content or a quoted attribute of HTML or SVG.
pub(crate) fn escaped(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '&' => safe += "&amp;",
            '<' => safe += "&lt;",
            '>' => safe += "&gt;",
            '"' => safe += "&quot;",
            // XML forbids these, even when escaped.
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => safe.push(' '),
            _ => safe.push(letter),
        }
    }
    safe
}

/// Escaped text in which pairs of backticks mark code.
pub(crate) fn prose(text: &str) -> String {
    let text = escaped(text);
    if text.matches('`').count() % 2 == 1 {
        return text;
    }
    let parts = text.split('`').zip([false, true].into_iter().cycle());
    parts
        .map(|(part, is_code)| if is_code { format!("<code>{part}</code>") } else { part.to_owned() })
        .collect()
}

/// A number to about three significant digits, with no trailing zeros.
pub(crate) fn brief(value: f64) -> String {
    if value != 0.0 && !(1e-4..1e9).contains(&value.abs()) {
        return format!("{value:.1e}");
    }
    let text = grouped(value, (2.0 - value.abs().log10().floor()).clamp(0.0, 6.0) as u8);
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
}

/// The largest of 1, 2 or 5 times a power of ten that is at most `limit`.
pub(crate) fn round_down(limit: f64) -> f64 {
    let power = 10f64.powf(limit.log10().floor());
    [5.0, 2.0].into_iter().map(|digit| digit * power).find(|round| *round <= limit).unwrap_or(power)
}

/// About how wide a line is, in units of its font size. SVG cannot measure or wrap text.
pub(crate) fn ems(text: &str) -> f64 {
    text.chars().map(|letter| if letter < '\u{2e80}' { 0.56 } else { 1.0 }).sum()
}

/// Escaped text, cut short with an ellipsis if it is wider than `limit` [`ems`].
pub(crate) fn fitted(text: &str, limit: f64) -> String {
    if ems(text) <= limit {
        return escaped(text);
    }
    let ends = text.char_indices().map(|(end, _)| end);
    let end = ends.take_while(|&end| ems(&text[..end]) + 1.0 <= limit).last().unwrap_or(0);
    escaped(&text[..end]) + "…"
}

/// Lines of at most `limit` [`ems`], broken between words, or within a word that is longer. It stops at twelve.
pub(crate) fn wrapped(text: &str, limit: f64) -> Vec<String> {
    const MAX_LINES: usize = 12;
    let mut lines = Vec::<String>::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if ems(line) + ems(" ") + ems(word) <= limit => line.push(' '),
            _ => lines.push(String::new()),
        }
        for letter in word.chars() {
            match lines.last_mut() {
                Some(line) if ems(line) + ems(letter.encode_utf8(&mut [0; 4])) <= limit + 0.01 => {
                    line.push(letter)
                }
                _ => lines.push(letter.into()),
            }
        }
    }
    lines.truncate(MAX_LINES);
    lines
}

/// A title as part of a file name: its letters and digits, with hyphens between words.
pub(crate) fn slug(title: &str) -> String {
    let title = title.to_lowercase();
    let words: Vec<_> = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let whole = if words.is_empty() { "untitled".to_owned() } else { words.join("-") };
    if whole.len() <= MAX_SLUG_BYTES {
        return whole;
    }
    // Titles that start alike keep names of their own, by a hash of the whole (FNV-1a).
    let hash =
        whole.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    format!("{}-{hash:08x}", whole[..whole.floor_char_boundary(MAX_SLUG_BYTES - 9)].trim_end_matches('-'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text_inside_code_too() {
        assert_eq!(prose("a `<b>` & \"c\""), "a <code>&lt;b&gt;</code> &amp; &quot;c&quot;");
        assert_eq!(prose("a ` b"), "a ` b");
    }

    #[test]
    fn numbers_are_brief() {
        assert_eq!([0.0, 0.5, 0.01234, 1200.0, 3e-7].map(brief), ["0", "0.5", "0.0123", "1,200", "3.0e-7"]);
    }

    #[test]
    fn a_title_cannot_name_a_path() {
        assert_eq!([slug("../A/耕地: b"), slug("..")], ["a-耕地-b", "untitled"]);
    }
}
