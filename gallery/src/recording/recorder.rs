//! Brings a day's results on one GPU up to date, and measures no more than that takes.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use course::{
    Case, Day,
    files::require_writable,
    measure::{
        job::{self, Job},
        record::{Measured, measure},
        results::{COPY, FORMAT, LIMIT, Results, Row},
        timer::Timer,
    },
    tell,
};
use indicatif::ProgressBar;
use itertools::Itertools;
use kernel_days::{
    DType, Device, Error, Result,
    cuda::{self, Cuda, Nvrtc},
    device::Product,
};

use super::peers;

/// Which cases to measure.
pub(crate) struct Selection<'a> {
    /// Those whose names hold any of these. With none, it is those that are stale or missing.
    pub(crate) filters: &'a [String],
    /// Whether to keep nothing of them, and without filters to take them all.
    pub(crate) again: bool,
}

impl Selection<'_> {
    pub(crate) fn admits(&self, job: &Job) -> bool {
        self.admits_name(&job.name)
    }

    pub(crate) fn admits_name(&self, case: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|text| case.contains(text))
    }

    /// Whether those that it admits are measured even if they are fresh.
    pub(crate) fn is_asked_for(&self) -> bool {
        self.again || !self.filters.is_empty()
    }

    fn wants(&self, job: &Job, results: &Results) -> bool {
        self.admits(job) && (self.is_asked_for() || !results.is_fresh(&job.name))
    }
}

/// It saves after each case, so that a run that is stopped loses no more than one.
pub(crate) struct Recorder<'a> {
    day: &'a Day,
    device: &'a Device,
    path: PathBuf,
    jobs: Vec<Job>,
    results: Results,
}

impl<'a> Recorder<'a> {
    /// Goes on from the file at `path`, if there is one.
    pub(crate) fn new(day: &'a Day, device: &'a Device, path: &Path) -> Result<Self> {
        require_writable(path)?;
        let blank = Results { format: FORMAT, ..Results::default() };
        let mut results = if path.exists() { Results::read(path)? } else { blank };
        let versions = versions(device, results.versions.contains_key("cublas"))?;
        if versions.iter().any(|(name, now)| results.versions.get(name) != Some(now)) {
            results.fingerprints.clear();
        }
        results.versions.extend(versions);
        (results.gpu, results.properties) = (device.gpu().name.clone(), Some(device.gpu().clone()));
        results.review(day)?;
        Ok(Self { day, device, path: path.to_owned(), jobs: job::all(day), results })
    }

    /// Checks and times our own steps, and gives the number of cases. A step that fails its check
    /// ends the run.
    pub(crate) fn record(&mut self, chosen: &Selection, progress: &ProgressBar) -> Result<usize> {
        let mut timer = Timer::new(self.device)?;
        let jobs = job::all(self.day).into_iter();
        let jobs = jobs.filter(|job| chosen.wants(job, &self.results)).collect_vec();
        progress.set_length(jobs.len() as u64);
        for job in progress.wrap_iter(jobs.iter()) {
            progress.set_message(job.name.clone());
            let size = self.record_case(job, &job.case, &mut timer)?;
            if size != job.case {
                progress.suspend(|| tell!("note: {} is too large here, so it is {size}", job.name));
            }
        }
        let has_copy = self.results.rows.iter().any(|row| row.case == COPY);
        if !(self.day.suite)().roofline.is_empty() && (!has_copy || !jobs.is_empty()) {
            let bytes = 1 << 30;
            let copy =
                Row { bytes: Some(bytes), ..Row::new(COPY, LIMIT, Some(timer.copy(bytes)?)) };
            self.results.rows.retain(|row| row.case != COPY);
            self.results.rows.push(copy);
        }
        self.results.review(self.day)?;
        self.save().map(|()| jobs.len())
    }

    /// Times the peers whose rows do not stand, and gives the number of cases.
    pub(crate) fn record_peers(&mut self, chosen: &Selection, checkout: &Path) -> Result<usize> {
        let jobs = job::all(self.day).into_iter();
        let jobs = jobs.filter(|job| job.has_peers && chosen.admits(job)).collect_vec();
        let Some(cuda) = self.device.as_cuda().filter(|_| !jobs.is_empty()) else { return Ok(0) };
        // On a copy, so that nothing is set aside unless its successor arrives.
        let mut results = self.results.clone();
        results.update_peers(peers::versions(checkout)?);
        let is_chosen = |row: &&mut Row| jobs.iter().any(|job| row.is_of(&job.name));
        let rows = results.rows.iter_mut().filter(|row| chosen.again && row.peer().is_some());
        rows.filter(is_chosen).for_each(|row| row.set_aside("it is to be measured again"));
        let jobs = jobs.iter().filter(|job| results.lacks_peers(job)).collect_vec();
        if jobs.is_empty() {
            return Ok(0);
        }
        cuda.free_spares()?;
        let theirs = peers::time(self.day, cuda.ordinal(), &jobs, &results, checkout)?;

        self.results = results;
        for job in &jobs {
            let ours = job.size_in(self.day, &self.results.rows);
            if let Some(size) =
                job.size_in(self.day, &theirs).filter(|it| Some(it) != ours.as_ref())
            {
                tell!("note: {} is too large for the peers here, so it is {size}", job.name);
                self.record_case(job, &size, &mut Timer::new(self.device)?)?;
            }
        }
        self.results.add_peers(theirs);
        let Results { versions, rows, .. } = &mut self.results;
        // Every peer runs on PyTorch.
        let is_used = |name: &str| {
            rows.iter().filter_map(Row::package).any(|it| [it, "torch"].contains(&name))
        };
        versions
            .retain(|name, _| ["driver", "nvrtc", "cublas"].contains(&&**name) || is_used(name));
        self.save().map(|()| jobs.len())
    }

    pub(crate) fn results(&self) -> &Results {
        &self.results
    }

    /// At `size` or the largest below it that there is room for, which it gives.
    fn record_case(&mut self, job: &Job, size: &Case, timer: &mut Timer) -> Result<Case> {
        let Measured { size, rows, fingerprint } =
            measure(self.day, self.device, job, size, timer)?;
        if rows.iter().any(|row| row.operations.is_some()) {
            self.results.versions.extend(versions(self.device, true)?);
        }
        self.results.replace(&job.name, rows, fingerprint);
        self.save().map(|()| size)
    }

    fn save(&mut self) -> Result<()> {
        self.results.tidy(&self.jobs);
        self.results.write(&self.path)
    }
}

/// Of all that our own times depend on.
pub(super) fn versions(device: &Device, with_cublas: bool) -> Result<BTreeMap<String, String>> {
    let mut versions =
        vec![("driver", cuda::driver_name()?), ("nvrtc", Nvrtc::get()?.version.clone())];
    if with_cublas {
        // The first product loads it.
        let (a, mut c) = (device.empty(DType::F32, &[1, 1])?, device.empty(DType::F32, &[1, 1])?);
        match Product::new((&a).into(), (&a).into(), (&mut c).into())?.by_library(device) {
            Ok(()) | Err(Error::Unsupported(_)) => {}
            Err(error) => return Err(error),
        }
        versions.extend(device.as_cuda().and_then(Cuda::cublas_version).map(|it| ("cublas", it)));
    }
    Ok(versions.into_iter().map(|(name, version)| (name.to_owned(), version)).collect())
}
