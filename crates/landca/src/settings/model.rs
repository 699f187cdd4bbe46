//! The `[model]` and `[models]` tables.

use std::collections::BTreeMap;
use std::path::Path;

use ca_core::{AutomatonSettings, FitNote, Legend, Scope, Surface, Transitions};
use ca_models::{FittedModel, ModelSettings, Null, Preset, Pretrained};
use serde_json::json;
use toml::Value;

use super::{Options, RunSettings, automaton};
use crate::study::error::Problems;
use crate::study::section::Section;
use crate::study::source::Source;
use crate::{Method, Study, StudyError};

/// Kinds that need no fitting.
const READY_KINDS: [&str; 3] = ["pretrained", "raster", "constant"];
const MODEL_EXTENSION: &str = ".landca";
/// The most bytes a model file may have.
const MAX_MODEL_BYTES: u64 = 2 << 30;

pub(crate) struct Models {
    main: Section,
    variants: BTreeMap<String, Section>,
    default_kind: &'static str,
}

/// One method as the study describes it.
pub(super) struct Choice {
    name: String,
    kind: String,
    section: Section,
}

impl Models {
    pub(super) fn parse(study: &Study) -> Result<Self, StudyError> {
        let variant = |(name, value): (String, Value)| {
            Ok((name.clone(), Section::new(format!("[models.{name}]"), &value, "kind")?))
        };
        let variants = study
            .table("models", "kind")?
            .table
            .into_iter()
            .map(variant)
            .collect::<Result<_, StudyError>>()?;
        // One map shows no change to learn from.
        let default_kind = if study.history.years().len() == 1 { "pretrained" } else { "auto" };
        let models = Self { main: study.table("model", "kind")?, variants, default_kind };
        let mut problems = Problems::default();
        // Without a kind, `[model]` is for whichever is run, and is checked then.
        let main = models.main.table.contains_key("kind").then_some(None);
        for name in models.variants.keys().map(|name| Some(name.as_str())).chain(main) {
            problems.keep(models.choose(name).and_then(|choice| choice.check(study.history.legend())));
        }
        problems.into_result().map(|()| models)
    }

    /// The default method, and each variant.
    pub(super) fn names(&self) -> impl Iterator<Item = Option<&str>> {
        std::iter::once(None).chain(self.variants.keys().map(|name| Some(name.as_str())))
    }

    pub(super) fn choose(&self, name: Option<&str>) -> Result<Choice, StudyError> {
        if let Some(path) = name.filter(|name| name.ends_with(MODEL_EXTENSION)) {
            let path = std::path::absolute(path).map_err(|error| StudyError::invalid(path, error))?;
            // Runs all store `model.landca`, so only the folder tells them apart.
            let [folder, stem] = [path.parent().and_then(Path::file_name), path.file_stem()]
                .map(|part| part.unwrap_or_default().to_string_lossy());
            let section =
                Section::new("the model".into(), &Value::from(path.to_string_lossy().as_ref()), "file")?;
            return Ok(Choice { name: format!("{folder}/{stem}"), kind: String::new(), section });
        }
        let main_kind = self.main.text("kind")?;
        // A stored model is of one kind already, so it does not stand in for one that is asked for by name.
        let is_for_any = name.is_none() || !self.main.table.contains_key("file");
        let name = name.or(main_kind.as_deref()).unwrap_or(self.default_kind).trim();
        let variant = self.variants.get(name);
        let mut section = variant
            .cloned()
            .unwrap_or_else(|| Section { name: "the model".into(), table: toml::Table::new() });
        let kind = section.text("kind")?.unwrap_or_else(|| name.to_owned()).trim().to_lowercase();
        if main_kind
            .as_ref()
            .map_or(variant.is_none() && is_for_any, |kind| kind.trim().eq_ignore_ascii_case(name))
            && !self.main.table.is_empty()
        {
            section.name.clone_from(&self.main.name);
            section.table.extend(self.main.table.clone());
        }
        let kinds = || ModelSettings::kinds().chain(READY_KINDS);
        if !kinds().any(|known| known == kind)
            && (section.table.contains_key("kind") || !section.table.contains_key("file"))
        {
            let variants = self.variants.keys().map(String::as_str).filter(|_| variant.is_none());
            return Err(section.invalid(ca_models::Error::unknown(
                "model",
                &kind,
                kinds().map(String::from).chain(variants.map(String::from)),
            )));
        }
        Ok(Choice { name: if variant.is_some() { name.to_owned() } else { kind.clone() }, kind, section })
    }
}

impl Choice {
    /// Checks all that can be checked without reading a file.
    fn check(&self, legend: &Legend) -> Result<(), StudyError> {
        automaton::adjust(Default::default(), &self.section, legend)?;
        match self.kind.as_str() {
            "raster" => self
                .section
                .allow(&[&["kind"], Source::KEYS, automaton::KEYS])
                .and(Source::parse(&self.section).map(drop)),
            "constant" => self.section.allow(&[&["kind"], automaton::KEYS]),
            _ if self.section.table.contains_key("file") => {
                self.section.allow(&[&["kind", "file"], automaton::KEYS])
            }
            "pretrained" => self.section.allow(&[&["kind"], automaton::KEYS]),
            _ => self.settings(None).and(self.without()).map(drop),
        }
    }

    /// The drivers that it is fitted without.
    fn without(&self) -> Result<Vec<String>, StudyError> {
        let names = |value: &Value| match value {
            Value::String(name) if name.eq_ignore_ascii_case("none") => Some(Vec::new()),
            Value::String(name) => Some(vec![name.clone()]),
            _ => value.clone().try_into().ok(),
        };
        Ok(self
            .section
            .parse("without", "a driver's name, a list of them or \"none\"", names)?
            .unwrap_or_default())
    }

    /// The scope of its preset, or that which its stored model was fitted for.
    pub(super) fn scope(&self, study: &Study, options: &Options) -> Scope {
        let scope = match self.section.text("file") {
            Ok(Some(file)) => self.read_method(study, &file, options).map(|(_, scope)| scope),
            _ => self.settings(options.preset).map(|settings| settings.scope()),
        };
        // What is wrong with it is reported when it is built.
        scope.unwrap_or_default()
    }

    /// The same with `key` set to `value`.
    pub(super) fn with(mut self, key: &str, value: Value) -> Self {
        self.section.table.insert(key.to_owned(), value);
        self
    }

    /// Its table as a variant would have it, with its kind.
    pub(super) fn table(&self) -> toml::Table {
        let mut table = self.section.table.clone();
        if !table.contains_key("file") {
            table.insert("kind".to_owned(), self.kind.as_str().into());
        }
        table
    }

    fn settings(&self, preset: Option<Preset>) -> Result<ModelSettings, StudyError> {
        let section = &self.section;
        let written = section.choice("preset", &[("default", Preset::Default), ("paper", Preset::Paper)])?;
        let mut settings = ModelSettings::new(&self.kind, preset.or(written).unwrap_or_default())
            .map_err(|error| section.invalid(error))?;
        let names = settings.names();
        let mut section = section.clone();
        // In files of version 1, `auto` has this setting under the name that networks use for SGD's.
        let [old, new] = ["momentum", "growth_ratio_weight"];
        if names.iter().any(|name| name == new)
            && !section.table.contains_key(new)
            && let Some(value) = section.table.remove(old)
        {
            section.table.insert(new.to_owned(), value);
        }
        section.allow(&[
            &["kind", "preset", "pretrained_weights", "file", "without"],
            automaton::KEYS,
            &names.iter().map(String::as_str).collect::<Vec<_>>(),
        ])?;
        let mut problems = Problems::default();
        for (key, value) in section.table.iter().filter(|(key, _)| names.contains(key)) {
            let changed = settings.clone().with(key, json!(value));
            settings = problems.keep(changed.map_err(|error| section.invalid(error))).unwrap_or(settings);
        }
        problems.into_result().map(|()| settings)
    }

    pub(super) fn build(
        self,
        study: &mut Study,
        settings: &RunSettings,
        scope: Scope,
        options: &Options,
    ) -> Result<Method, StudyError> {
        self.check(study.history.legend())?;
        let described = |method: Method| {
            method
                .with_record("kind", self.kind.as_str())
                .with_record("settings", json!(self.section.table))
                .named(&self.name)
        };
        let method = match (self.kind.as_str(), self.section.text("file")?) {
            ("raster", _) => described(Method::ready("", self.raster(study, scope)?)),
            ("constant", _) => described(Method::ready("", Null::Constant(scope))),
            (_, Some(file)) => self.stored(study, &file, scope, options)?,
            ("pretrained", None) => {
                Method::from(Pretrained::shipped().on(options.device.clone())).named(&self.name)
            }
            (_, None) => {
                // What has an effect depends on the preset, which the run may override.
                let mut model = self.settings(options.preset)?;
                if let Some(file) = self.section.text("pretrained_weights")? {
                    let weights = self.read(study, &file, Pretrained::from_bytes)?;
                    model = model.with_pretrained(weights).map_err(|error| self.section.invalid(error))?;
                    record_file(study, file.replace('\\', "/"))?;
                }
                Problems(model.problems().into_iter().map(|error| self.section.invalid(error)).collect())
                    .into_result()?;
                let method = Method::from(model.on(options.device.clone())).named(&self.name);
                match self.without()? {
                    names if names.is_empty() => method,
                    names => method.without_drivers(names).map_err(|error| self.section.invalid(error))?,
                }
            }
        };
        let legend = study.history.legend();
        let transitions =
            Transitions::new(scope, legend).map_err(|error| StudyError::invalid("[classes]", error))?;
        let (automaton, inactive) = self.automaton(method.recipe().clone(), settings, &transitions)?;

        // A key of `[simulation]` is for every method, so it is enough that one has a use for it.
        let mut unused_by_all: Vec<_> = inactive.iter().map(|(key, _)| key.clone()).collect();
        for choice in settings.models.names().flat_map(|name| settings.models.choose(name)) {
            let base = choice.settings(options.preset).map(|settings| settings.recipe()).unwrap_or_default();
            let (_, inactive) = choice.automaton(base, settings, &transitions)?;
            unused_by_all.retain(|key| inactive.iter().any(|(other, _)| other == key));
        }
        let refusal = |(key, error): (String, ca_core::Error)| {
            let shared = Some(&settings.simulation.section).filter(|_| unused_by_all.contains(&key));
            [Some(&self.section), shared]
                .into_iter()
                .flatten()
                .find(|section| section.table.contains_key(&key))
                .map(|section| section.invalid(error))
        };
        Problems(inactive.into_iter().filter_map(refusal).collect()).into_result()?;
        let chosen = options.rule.map(|rule| {
            let mut automaton = AutomatonSettings::from(rule);
            automaton.clear_inactive(&transitions);
            automaton
        });
        Ok(method.with_recipe(chosen.unwrap_or(automaton)))
    }

    /// `base` as `[simulation]` and then its own table change it, and the keys that were left with no effect.
    fn automaton(
        &self,
        base: AutomatonSettings,
        settings: &RunSettings,
        transitions: &Transitions,
    ) -> Result<(AutomatonSettings, Vec<(String, ca_core::Error)>), StudyError> {
        let adjust = |base, section| automaton::adjust(base, section, transitions.legend());
        let mut adjusted =
            [&settings.simulation.section, &self.section].into_iter().try_fold(base, adjust)?;
        let keyed = |error| match &error {
            ca_core::Error::NoEffect { name, .. } => Some((name.clone(), error)),
            _ => None,
        };
        let inactive = adjusted.clear_inactive(transitions).into_iter().filter_map(keyed).collect();
        Ok((adjusted, inactive))
    }

    fn raster(&self, study: &mut Study, scope: Scope) -> Result<Surface, StudyError> {
        let targets =
            scope.targets(study.history.legend()).map_err(|error| self.section.invalid(error))?.len();
        let mut layers = study.layers();
        let bands = layers.suitability(&Source::parse(&self.section)?, targets)?;
        let record = layers.record;
        study.absorb(record)?;
        Surface::new(bands).map_err(|error| self.section.invalid(error))
    }

    /// The method in a model file, and the scope that it is for.
    fn read_method(
        &self,
        study: &Study,
        file: &str,
        options: &Options,
    ) -> Result<(Method, Scope), StudyError> {
        let device = options.device.clone();
        self.read(study, file, |bytes| match Pretrained::is_in(bytes) {
            true => Pretrained::from_bytes(bytes).map(|weights| (weights.on(device).into(), Scope::Urban)),
            false => FittedModel::from_bytes(bytes)
                .map(|fitted| (fitted.clone().on(device).into(), fitted.scope())),
        })
    }

    fn read<T>(
        &self,
        study: &Study,
        file: &str,
        parse: impl FnOnce(&[u8]) -> ca_models::Result<T>,
    ) -> Result<T, StudyError> {
        let file = file.replace('\\', "/");
        let path = study.folder.join(&file);
        let refuse = |cause: &dyn std::fmt::Display| self.section.invalid(format!("{file}: {cause}"));
        if std::fs::metadata(&path).is_ok_and(|about| about.len() > MAX_MODEL_BYTES) {
            return Err(refuse(&"it is over 2 GB, which no landca model is"));
        }
        parse(&std::fs::read(&path).map_err(|cause| refuse(&cause))?).map_err(|cause| refuse(&cause))
    }

    fn stored(
        &self,
        study: &mut Study,
        file: &str,
        scope: Scope,
        options: &Options,
    ) -> Result<Method, StudyError> {
        let file = file.replace('\\', "/");
        let refuse = |cause: &dyn std::fmt::Display| self.section.invalid(format!("{file}: {cause}"));
        let (method, fitted_for) = self.read_method(study, &file, options)?;
        if fitted_for != scope {
            return Err(refuse(&format!(
                "it was fitted for scope `{fitted_for}`, not `{scope}`; set that scope, or fit it again"
            )));
        }
        let name = format!("{} ({})", self.name, method.name());
        let method = method.with_note(FitNote::Stored(file.clone())).with_record("file", file.as_str());
        record_file(study, file)?;
        Ok(if self.section.name == "[model]" { method } else { method.named(name) })
    }
}

/// Adds a model file to the inputs of the study.
fn record_file(study: &mut Study, file: String) -> Result<(), StudyError> {
    let mut layers = study.layers();
    layers.record.files.extend([file]);
    let record = layers.record;
    study.absorb(record)
}
