//! A results file: one day's measurements on one GPU.

use std::{
    collections::BTreeMap,
    fs,
    ops::Not,
    path::{Path, PathBuf},
};

use include_dir::{Dir, include_dir};
use itertools::Itertools;
use kernel_days::{Error, Result, device::Gpu, require};
use serde::{Deserialize, Serialize};

use super::timer::Timing;
use crate::files::write_atomically;

static RECORDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/results");

pub const FORMAT: u32 = 1;
pub const LIMIT: &str = "limit";
/// The case whose only row is a large copy, for a roofline.
pub const COPY: &str = "copy";
pub(crate) const PEER_PREFIX: &str = "peer:";
/// The GPU whose times are shown to a reader who has none.
pub const REFERENCE_GPU: &str = "NVIDIA H100 80GB HBM3";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub format: u32,
    pub gpu: String,
    pub versions: BTreeMap<String, String>,
    /// Of the kernels' text, when their machine code was last compared with the fingerprints.
    pub kernels_hash: String,
    /// What the launches were chosen for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub properties: Option<Gpu>,
    /// By the name of the case that was meant.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub fingerprints: BTreeMap<String, Fingerprint>,
    pub rows: Vec<Row>,
}

/// What was launched and compiled when a case was recorded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    pub launches: String,
    pub code: String,
    /// Whether today's code differs. It is kept, because it takes NVRTC and minutes to find out.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) other_code: bool,
    #[serde(skip)]
    pub(crate) other_launches: bool,
}

impl Fingerprint {
    fn is_stale(&self) -> bool {
        self.other_code || self.other_launches
    }
}

/// One step, peer or limit on one case.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub case: String,
    /// The case that was meant, if the GPU had room only for this smaller one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stands_for: Option<String>,
    #[serde(rename = "impl")]
    pub implementation: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub median_ms: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub p10_ms: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub p90_ms: Option<f64>,
    /// On the limit's row: the fewest bytes that the case must move.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes: Option<usize>,
    /// On the limit's row, if the limit is cuBLAS: the multiplications and additions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operations: Option<usize>,
    /// The most device memory in use beside the inputs: the outputs and any working memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub peak_bytes: Option<usize>,
    #[serde(skip)]
    pub loss: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<f64>,
    /// On a peer's row: the limit's median when it was measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub beside_ms: Option<f64>,
    /// On a peer's row: whether it waits for the device in mid-call.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub waits: bool,
    /// On a peer's row: whether it is to be measured again.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub stale: bool,
    /// On day 7: what went on when, in a run of its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub timeline: Vec<Span>,
    /// Why it has no time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// A timeline's lane, and the milliseconds at which something began and ended in it.
pub type Span = (String, f64, f64);

impl Row {
    pub fn new(case: &str, implementation: &str, timing: Option<Timing>) -> Self {
        Self {
            case: case.into(),
            implementation: implementation.into(),
            median_ms: timing.map(|timing| timing.median_ms),
            p10_ms: timing.map(|timing| timing.p10_ms),
            p90_ms: timing.map(|timing| timing.p90_ms),
            ..Self::default()
        }
    }

    /// The name of the case that was meant, at whatever size it ran.
    pub fn meant(&self) -> &str {
        self.stands_for.as_ref().unwrap_or(&self.case)
    }

    /// Whether it is of the case with this name, or of a smaller one in its place.
    pub fn is_of(&self, case: &str) -> bool {
        self.meant() == case
    }

    pub fn peer(&self) -> Option<&str> {
        self.implementation.strip_prefix(PEER_PREFIX)
    }
}

impl Results {
    /// The H100's results for a day, as they were when this program was built.
    pub fn recorded(day: &str) -> Result<Option<Self>> {
        let path = PathBuf::from(format!("{day}.json"));
        RECORDED.get_file(&path).map(|file| Self::parse(file.contents(), &path)).transpose()
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&fs::read(path).map_err(Error::io(path))?, path)
    }

    pub fn parse(bytes: &[u8], path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let (path, (text, ..)) = (path.display(), encoding_rs::UTF_8.decode(bytes));
        let damaged = |error| Error::Input(format!("{path} is not a results file ({error})"));
        let Header { format } = serde_json::from_str(&text).map_err(damaged)?;
        require!(
            format == FORMAT,
            "{path} has format {format}, and this version reads format {FORMAT}: update it"
        );
        let results: Self = serde_json::from_str(&text).map_err(damaged)?;
        for row in &results.rows {
            require!(
                row.median_ms.is_none_or(|ms| ms > 0.0),
                "{path}: the time of {} is not above 0",
                row.case
            );
        }
        Ok(results)
    }

    /// A fingerprint or a row to a line, so that a new run reads well as a diff.
    pub fn write(&self, path: &Path) -> Result<()> {
        let header =
            json(&Self { fingerprints: BTreeMap::new(), rows: Vec::new(), ..self.clone() });
        let header = header.trim_end_matches(r#""rows":[]}"#);
        let line = |(case, fingerprint)| format!("{}:{}", json(case), json(fingerprint));
        let fingerprints = self.fingerprints.iter().map(line).join(",\n");
        let rows = self.rows.iter().map(json).join(",\n");
        let text =
            format!("{header}\"fingerprints\":{{\n{fingerprints}\n}},\"rows\":[\n{rows}\n]}}\n");
        write_atomically(path, text.as_bytes())
    }

    /// Whether the case with this name was recorded, and ran then as it would now.
    pub fn is_fresh(&self, case: &str) -> bool {
        self.fingerprints.get(case).is_some_and(|fingerprint| !fingerprint.is_stale())
    }

    /// What a reader should know before trusting them, if anything.
    pub fn caveat(&self) -> Option<String> {
        let stale = self.fingerprints.values().filter(|it| it.is_stale()).count();
        let is_unknown =
            |row: &Row| row.case != COPY && !self.fingerprints.contains_key(row.meant());
        match (stale, self.fingerprints.len()) {
            (1.., all) => {
                Some(format!("{stale} of {all} cases from other kernel code than today's"))
            }
            _ if self.rows.iter().any(is_unknown) => {
                Some("perhaps from other kernel code than today's".into())
            }
            _ => None,
        }
    }

    /// Why [`Self::review`] could not compare machine code.
    pub fn needs_nvrtc(&self) -> String {
        format!(
            "the kernels' text has changed, and it takes NVRTC {} to tell whether their code has",
            self.versions.get("nvrtc").map_or("", String::as_str).escape_debug()
        )
    }
}

/// Plain data, which always serialises.
pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// Any name as one harmless part of a path.
pub fn slug(name: &str) -> String {
    let mut words =
        name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    Some(words.join("-").to_lowercase())
        .filter(|slug| !slug.is_empty())
        .unwrap_or_else(|| "unnamed".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORMAT_1: &str = r#"{"format": 1, "gpu": "A card", "versions": {"driver": "13.0"},
        "kernels_hash": "0", "unknown": 1,
        "rows": [{"case": "c", "impl": "best", "median_ms": 0.36}]}"#;

    #[test]
    fn format_1_opens_and_survives_a_round_trip() {
        let results = Results::parse(FORMAT_1.as_bytes(), Path::new("a.json")).unwrap();
        assert_eq!(results.rows[0].median_ms, Some(0.36));
        assert!(!results.is_fresh("c") && results.caveat().unwrap().starts_with("perhaps"));
        let fingerprints = [("c".into(), Fingerprint::default())].into();
        let results = Results { fingerprints, properties: Some(Gpu::h100()), ..results };
        assert!(results.is_fresh("c") && results.caveat().is_none());
        let folder = tempfile::tempdir().unwrap();
        results.write(&folder.path().join("a.json")).unwrap();
        assert_eq!(Results::read(&folder.path().join("a.json")).unwrap(), results);
    }

    #[test]
    fn a_later_format_and_an_impossible_time_are_refused() {
        let message = |text: String| {
            Results::parse(text.as_bytes(), Path::new("a.json")).unwrap_err().to_string()
        };
        assert!(message(r#"{"format": 2}"#.into()).contains("has format 2"));
        assert!(message(FORMAT_1.replace("0.36", "0")).contains("not above 0"));
    }

    #[test]
    fn a_name_cannot_steer_a_path() {
        assert_eq!(slug(REFERENCE_GPU), "nvidia-h100-80gb-hbm3");
        assert_eq!(slug("../../etc/x"), "etc-x");
        assert_eq!(slug(".."), "unnamed");
    }
}
