//! Has the Python package in `peers/` time PyTorch and the others on a day's cases.

use std::{
    collections::BTreeMap,
    env, fs,
    path::Path,
    process::{Command, Stdio},
};

use course::{
    Case, Day,
    measure::{
        job::Job,
        results::{Results, Row},
    },
};
use itertools::Itertools;
use kernel_days::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// Of the peers' packages that are installed.
pub(super) fn versions(checkout: &Path) -> Result<BTreeMap<String, String>> {
    ask("peers.versions", &Value::Null, checkout)
}

/// The rows that `results` lacks for `jobs`, measured on the GPU with this number.
pub(super) fn time(
    day: &Day,
    cuda: usize,
    jobs: &[&Job],
    results: &Results,
    checkout: &Path,
) -> Result<Vec<Row>> {
    let cases = jobs.iter().map(|job| sizes_on_offer(day, job, results)).collect_vec();
    ask("peers", &json!({"day": day.name, "device": cuda, "cases": cases}), checkout)
}

/// The peers need several times our memory, so they may take any size up to ours.
fn sizes_on_offer(day: &Day, job: &Job, results: &Results) -> Value {
    let describe = |size: &Case| {
        let name = day.case_name(size);
        let kept = results.peers_of(&job.name).filter(|row| row.case == name && !row.stale);
        json!({
            "kept": kept.filter_map(Row::peer).collect_vec(),
            "stands_for": (name != job.name).then_some(&job.name),
            "name": name,
            "variant": size.variant,
            "dtype": size.dtype.to_string(),
            "shape": size.shape,
            "flags": size.options().collect_vec(),
        })
    };
    job.sizes_from(day, &results.rows).iter().map(describe).collect()
}

fn ask<T: DeserializeOwned>(module: &str, request: &Value, checkout: &Path) -> Result<T> {
    // Files rather than pipes, because the peers' libraries print what they like.
    let folder = tempfile::tempdir().map_err(Error::io(env::temp_dir()))?;
    let (question, answer) = (folder.path().join("cases.json"), folder.path().join("rows.json"));
    fs::write(&question, request.to_string()).map_err(Error::io(&question))?;

    let python = env::var_os("PYTHON").unwrap_or_else(|| "python3".into());
    let mut command = Command::new(&python);
    command.current_dir(checkout).args(["-m", module]).args([&question, &answer]);
    let status = command.stdin(Stdio::null()).stdout(std::io::stderr()).status();
    if !status.is_ok_and(|status| status.success()) {
        return Err(Error::Setup(format!(
            "the peers failed under {}. If it or a package is missing, set PYTHON or \
             `pip install -r peers/requirements.txt`",
            python.display()
        )));
    }
    serde_json::from_slice(&fs::read(&answer).map_err(Error::io(&answer))?)
        .map_err(|error| Error::Setup(format!("the peers' answer makes no sense ({error})")))
}

#[cfg(test)]
mod tests {
    use course::{Operator, Reference, Spec, Step, Suite, Tensors, measure::job};
    use kernel_days::{DType, Device};

    use super::*;

    #[derive(clap::Args)]
    struct NeverRun {}

    impl Operator for NeverRun {
        fn inputs(&self, _: &Case) -> Result<Vec<Spec>> {
            unreachable!()
        }

        fn outputs(&self, _: &Tensors) -> Result<Vec<Spec>> {
            unreachable!()
        }

        fn run(&self, _: &Device, _: &Step, _: &Tensors, _: &mut Tensors) -> Result<()> {
            unreachable!()
        }

        fn reference(&self, _: &Tensors, _: &mut Reference) -> Result<()> {
            unreachable!()
        }
    }

    const DAY: Day = Day::new::<NeverRun, ()>(
        &kernel_days::COMMON,
        "",
        &course::Ladder { steps: &[], best: () },
        || Suite::new(case(1), case(8)).headline([case(4), case(6)]),
    );

    fn case(size: usize) -> Case {
        Case::new("loss", DType::F32, &[size])
    }

    fn row(meant: usize, size: usize) -> Row {
        let stands_for = (size != meant).then(|| DAY.case_name(&case(meant)));
        Row { stands_for, ..Row::new(&DAY.case_name(&case(size)), "best", None) }
    }

    fn offer(rows: Vec<Row>) -> Value {
        sizes_on_offer(&DAY, &job::all(&DAY)[0], &Results { rows, ..Results::default() })
    }

    #[test]
    fn the_peers_are_offered_our_size_and_the_smaller_ones() {
        let shapes = offer(vec![row(8, 4)]);
        let shapes = shapes.as_array().unwrap().iter().map(|it| it["shape"][0].clone());
        assert_eq!(shapes.collect_vec(), [4, 2, 1]);
        assert_eq!(offer(vec![row(8, 8)])[0]["stands_for"], Value::Null);
        assert_eq!(offer(vec![row(8, 8)])[1]["stands_for"], "common/loss/f32/8");
    }

    #[test]
    fn a_peer_whose_row_stands_is_not_asked_again_at_that_size() {
        let peer = |name: &str, stale| Row { implementation: name.into(), stale, ..row(8, 8) };
        let offer = offer(vec![row(8, 8), peer("peer:torch", false), peer("peer:liger", true)]);
        assert_eq!((&offer[0]["kept"], &offer[1]["kept"]), (&json!(["torch"]), &json!([])));
    }
}
