//! Has the Python package in `peers/` time PyTorch and the others on a day's cases.

use std::{
    collections::BTreeMap,
    env, fs,
    path::Path,
    process::{Command, Stdio},
};

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    fit::ever_smaller,
    record::fitted_rows,
    results::{Results, Row},
    timer::Timer,
};
use crate::{
    Device, Error, Result,
    course::{Case, Day},
};

#[derive(Deserialize)]
struct Answer {
    versions: BTreeMap<String, String>,
    rows: Vec<Row>,
}

/// Adds the peers' rows to `results`, measured on the GPU that `device` is.
pub(crate) fn add(
    results: &mut Results,
    day: &Day,
    device: &Device,
    checkout: &Path,
) -> Result<()> {
    let suite = (day.suite)();
    let (Some(gpu), Some(_)) = (device.as_gpu(), suite.for_peers().next()) else { return Ok(()) };
    gpu.free_spares()?;
    let cases = suite.for_peers().map(|case| sizes_on_offer(day, &results.rows, case));
    let request = json!({"day": day.name, "device": gpu.ordinal(), "cases": cases.collect_vec()});
    let Answer { versions, rows } = ask(&request, checkout)?;

    match_sizes(day, &mut results.rows, &rows, |case, size| {
        tell!("note: {case} is too large for the peers here, so it is {size}");
        fitted_rows(day, device, case, size, Some(&mut Timer::new(device)?))
    })?;
    results.versions.extend(versions);
    results.rows.extend(rows);
    Ok(())
}

/// The size of `case` in `rows`, and then all the smaller ones.
fn sizes_from(day: &Day, rows: &[Row], case: &Case) -> Vec<Case> {
    let name = day.case_name(case);
    let Some(row) = rows.iter().find(|row| row.is_of(&name)) else { return Vec::new() };
    let sizes = ever_smaller(case, (day.suite)().shrinking_axis);
    sizes.skip_while(|size| day.case_name(size) != row.case).collect()
}

/// The peers need several times our memory, so they may take any size up to ours.
fn sizes_on_offer(day: &Day, ours: &[Row], case: &Case) -> Value {
    let describe = |size: &Case| {
        json!({
            "name": day.case_name(size),
            "stands_for": (size != case).then(|| day.case_name(case)),
            "variant": size.variant,
            "dtype": size.dtype.to_string(),
            "shape": size.shape,
            "flags": size.options().collect_vec(),
        })
    };
    sizes_from(day, ours, case).iter().map(describe).collect()
}

/// Where the peers took a smaller size than ours, has our rows made again at that size.
fn match_sizes(
    day: &Day,
    ours: &mut Vec<Row>,
    theirs: &[Row],
    mut rows_at: impl FnMut(&Case, &Case) -> Result<Vec<Row>>,
) -> Result<()> {
    for case in (day.suite)().for_peers() {
        let Some(size) = sizes_from(day, theirs, case).into_iter().next() else { continue };
        if sizes_from(day, ours, case).first() != Some(&size) {
            let (again, name) = (rows_at(case, &size)?, day.case_name(case));
            ours.retain(|row| !row.is_of(&name));
            ours.extend(again);
        }
    }
    Ok(())
}

fn ask(request: &Value, checkout: &Path) -> Result<Answer> {
    // Files rather than pipes, because the peers' libraries print what they like.
    let folder = tempfile::tempdir().map_err(Error::io(env::temp_dir()))?;
    let (question, answer) = (folder.path().join("cases.json"), folder.path().join("rows.json"));
    fs::write(&question, request.to_string()).map_err(Error::io(&question))?;

    let python = env::var_os("PYTHON").unwrap_or_else(|| "python3".into());
    let mut command = Command::new(&python);
    command.current_dir(checkout).args(["-m", "peers"]).args([&question, &answer]);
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
    use super::*;
    use crate::{
        DType,
        course::{Operator, Reference, Spec, Step, Suite, Tensors},
    };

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

    const DAY: Day = Day::new::<NeverRun>("day", "", &[], || {
        Suite::new(case(1), case(8)).headline([case(4), case(6)])
    });

    fn case(size: usize) -> Case {
        Case::new("loss", DType::F32, &[size])
    }

    fn row(meant: usize, size: usize) -> Row {
        let stands_for = (size != meant).then(|| DAY.case_name(&case(meant)));
        Row { stands_for, ..Row::new(&DAY.case_name(&case(size)), "best", None) }
    }

    #[test]
    fn the_peers_are_offered_our_size_and_the_smaller_ones() {
        let offer = |size| sizes_on_offer(&DAY, &[row(8, size)], &case(8));
        let shapes =
            offer(4).as_array().unwrap().iter().map(|it| it["shape"][0].clone()).collect_vec();
        assert_eq!(shapes, [4, 2, 1]);
        assert_eq!(offer(8)[0]["stands_for"], Value::Null);
        assert_eq!(offer(8)[1]["stands_for"], "day/loss/f32/8");
    }

    #[test]
    fn we_are_timed_again_only_where_the_peers_took_a_smaller_size() {
        let mut ours = vec![row(8, 8), row(4, 4), row(6, 3)];
        let (theirs, mut repeats) = ([row(8, 4), row(4, 4)], 0);
        let rows_at = |case: &Case, size: &Case| {
            repeats += 1;
            Ok(vec![row(case.shape[0], size.shape[0])])
        };
        match_sizes(&DAY, &mut ours, &theirs, rows_at).unwrap();
        assert_eq!((ours, repeats), (vec![row(4, 4), row(6, 3), row(8, 4)], 1));
    }
}
