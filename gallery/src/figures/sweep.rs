//! The book's picture of a sweep: how `best` does on cases that were drawn at random.

use std::path::Path;

use course::{
    figures::{
        bars,
        canvas::{Line, Party},
    },
    measure::results::{REFERENCE_GPU, Results, slug},
};
use itertools::Itertools;
use kernel_days::Result;

use super::{Page, lessons::folded, times::gpu_with_caveat};
use crate::{
    checkout::{entries, sweep_files},
    days::DAYS,
    recording::standing::{self, Standing},
};

/// Of one GPU's sweeps in `folder`: the H100's if it has any. There are none without a sweep.
pub(crate) fn pages(folder: &Path) -> Result<Vec<Page>> {
    let gpus = entries(folder)?.into_iter().filter(|gpu| gpu.is_dir());
    for gpu in gpus.sorted_by_key(|gpu| !gpu.ends_with(slug(REFERENCE_GPU))) {
        let results = sweeps_in(&gpu)?;
        let all = &standing::standings(&results.rows);
        if all.is_empty() {
            continue;
        }
        let (summary, table) = (standing::summary(all), standing::table(all).markdown());
        let measured_on = gpu_with_caveat(&results, results.caveat());
        let text = format!("{summary}\n\n{measured_on}\n\n{}", folded("Every case", &table));
        return Ok(vec![("sweep.svg".into(), plot(all, &results.gpu)?), ("sweep.md".into(), text)]);
    }
    Ok(Vec::new())
}

/// All of them as one.
fn sweeps_in(gpu: &Path) -> Result<Results> {
    let mut all = Results::default();
    for day in DAYS {
        for (seed, path) in sweep_files(day.name, gpu)? {
            let mut results = Results::read(&path)?;
            results.review_sweep(day, seed)?;
            all.gpu = results.gpu;
            all.versions.extend(results.versions);
            all.fingerprints.extend(results.fingerprints);
            all.rows.extend(results.rows);
        }
    }
    Ok(all)
}

/// A row for each day, and a mark for each case.
fn plot(all: &[Standing], gpu: &str) -> Result<String> {
    let days = DAYS.iter().filter(|day| all.iter().any(|it| it.case.starts_with(day.name)));
    let days = days.collect_vec();
    let line = |label: &str, party, is_behind| {
        let point = |standing: &Standing| {
            let row = days.iter().position(|day| standing.case.starts_with(day.name))?;
            Some((row as f64, 100.0 * standing.share))
        };
        let points = all.iter().filter(|it| it.is_behind() == is_behind).filter_map(point);
        Line { label: label.into(), party, points: points.collect() }
    };
    let mut lines =
        vec![line("a case", Party::Best, false), line("one that a peer wins", Party::Peer, true)];
    lines.retain(|line| !line.points.is_empty());
    let subtitle = format!("Speed as a share of the limit ({gpu})");
    let labels = days.iter().map(|day| day.heading()).collect_vec();
    bars::dots("Cases drawn at random", &subtitle, &labels, &lines)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use course::measure::{
        fingerprint::Rehearsed,
        job,
        results::{FORMAT, LIMIT, Row},
    };
    use kernel_days::device::Gpu;

    use super::*;

    #[test]
    fn only_a_sweep_makes_the_pages() {
        let (results, name) = (tempfile::tempdir().unwrap(), "day62.json");
        let gpu = results.path().join(slug(REFERENCE_GPU));
        let published = Path::new("../book/results").join(slug(REFERENCE_GPU)).join(name);
        fs::create_dir_all(gpu.join("sweep-3")).unwrap();
        fs::copy(&published, gpu.join(name)).unwrap();
        assert!(pages(results.path()).unwrap().is_empty());

        fs::copy(&published, gpu.join("sweep-3").join(name)).unwrap();
        let [(_, plot), (_, text)] = &pages(results.path()).unwrap()[..] else { panic!() };
        assert!(plot.contains("Day 62") && !plot.contains("Day 63"));
        assert!(text.contains("geometric mean") && text.contains("day62/forward"), "{text}");
    }

    #[test]
    #[ignore = "needs NVRTC"]
    fn the_page_says_how_many_cases_are_stale() {
        let (day, gpu) = (DAYS.iter().find(|day| day.name == "day62").unwrap(), Gpu::h100());
        let (name, properties) = (gpu.name.clone(), Some(gpu.clone()));
        let mut results = Results { format: FORMAT, gpu: name, properties, ..Results::default() };
        let jobs = job::sweep(day, 3, 2);
        for job in &jobs {
            let row = |name| Row { median_ms: Some(1.0), ..Row::new(&job.name, name, None) };
            let today = Rehearsed::new(day, &gpu, job, &job.case).unwrap().fingerprint(&gpu);
            results.replace(&job.name, vec![row("best"), row(LIMIT)], today.unwrap());
        }
        let page = |results: &Results, sweep: &str| {
            let folder = tempfile::tempdir().unwrap();
            results.write(&folder.path().join("gpu").join(sweep).join("day62.json")).unwrap();
            pages(folder.path()).unwrap().remove(1).1
        };
        assert!(!page(&results, "sweep-3").contains("other kernel code"));
        assert!(page(&results, "sweep-4").contains("2 of 2 cases from other kernel code"));
        results.fingerprints.get_mut(&jobs[1].name).unwrap().launches = "older".into();
        assert!(page(&results, "sweep-3").contains("1 of 2 cases from other kernel code"));
        results.fingerprints.clear();
        assert!(page(&results, "sweep-3").contains("perhaps from other kernel code"));
    }
}
