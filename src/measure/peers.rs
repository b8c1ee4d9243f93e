//! Has the Python package in `peers/` time PyTorch and the others on a day's cases.

use std::{
    collections::BTreeMap,
    env, fs,
    path::Path,
    process::{Command, Stdio},
};

use itertools::Itertools;
use serde::Deserialize;
use serde_json::json;

use super::{
    fit::ever_smaller,
    results::{Results, Row},
};
use crate::{Error, Result, course::Day};

#[derive(Deserialize)]
struct Answer {
    versions: BTreeMap<String, String>,
    rows: Vec<Row>,
}

/// Adds the peers' rows to `results`, measured on the GPU with this number.
pub(crate) fn add(results: &mut Results, day: &Day, checkout: &Path, ordinal: usize) -> Result<()> {
    let suite = (day.suite)();
    if suite.for_peers().next().is_none() {
        return Ok(());
    }
    // The peers get each case at the size that we had room for.
    let as_timed = |case| {
        let (name, mut sizes) = (day.case_name(case), ever_smaller(case, suite.shrinking_axis));
        let row = results.rows.iter().find(|row| row.is_of(&name))?;
        Some((sizes.find(|size| day.case_name(size) == row.case)?, row))
    };
    let cases = suite.for_peers().filter_map(as_timed).map(|(case, row)| {
        json!({
            "name": row.case,
            "stands_for": row.stands_for,
            "variant": case.variant,
            "dtype": case.dtype.to_string(),
            "shape": case.shape,
            "flags": case.options().collect_vec(),
        })
    });
    // Files rather than pipes, because the peers' libraries print what they like.
    let folder = tempfile::tempdir().map_err(Error::io(env::temp_dir()))?;
    let (question, answer) = (folder.path().join("cases.json"), folder.path().join("rows.json"));
    let request = json!({"day": day.name, "device": ordinal, "cases": cases.collect_vec()});
    fs::write(&question, request.to_string()).map_err(Error::io(&question))?;

    let python = env::var_os("PYTHON").unwrap_or_else(|| "python3".into());
    let mut command = Command::new(&python);
    command.current_dir(checkout).args(["-m", "peers"]).args([&question, &answer]);
    let status = command.stdin(Stdio::null()).stdout(std::io::stderr()).status();
    if !status.is_ok_and(|status| status.success()) {
        return Err(Error::Setup(format!(
            "the peers did not run under {}: `pip install -r peers/requirements.txt`, or set \
             PYTHON",
            python.display()
        )));
    }
    let Answer { versions, rows } =
        serde_json::from_slice(&fs::read(&answer).map_err(Error::io(&answer))?)
            .map_err(|error| Error::Setup(format!("the peers' answer makes no sense ({error})")))?;
    results.versions.extend(versions);
    results.rows.extend(rows);
    Ok(())
}
