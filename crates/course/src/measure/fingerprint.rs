//! Tells whether a case would run today as it did when it was recorded.
//!
//! A fingerprint covers the launches that the host code makes and the machine code that they run.
//! Neither holds a name, so a rename, a comment or a helper that the case never calls changes
//! nothing. Finding one takes no GPU.

use std::collections::BTreeMap;

use itertools::Itertools;
use kernel_days::{
    Error, Result,
    cuda::Nvrtc,
    device::{Gpu, Kernel, Source},
};
use object::{Object, ObjectSection};
use rayon::prelude::*;

use super::{
    job::{self, Job},
    results::{Fingerprint, Results},
};
use crate::lesson::{Case, Day};

/// What a job's steps ask of a GPU.
pub struct Rehearsed {
    launches: String,
    kernels: Vec<Kernel>,
}

impl Rehearsed {
    /// `size` is the job's case, or the smaller one that the GPU had room for.
    pub fn new(day: &Day, gpu: &Gpu, job: &Job, size: &Case) -> Result<Self> {
        let (mut words, mut kernels) = (Vec::new(), Vec::new());
        for step in &job.steps {
            words.push(step.name.to_owned());
            for request in day.rehearse(gpu, step, size)?.unwrap_or_default() {
                words.push(request.words);
                kernels.extend(request.kernel);
            }
        }
        Ok(Self { launches: digest(words), kernels })
    }

    pub fn fingerprint(&self, gpu: &Gpu) -> Result<Fingerprint> {
        let distinct = self.kernels.iter().unique().collect_vec();
        let codes =
            distinct.par_iter().map(|it| machine_code(&Source::embedded(it.file)?, &it.name, gpu));
        let code = digest(codes.collect::<Result<Vec<_>>>()?);
        Ok(Fingerprint { launches: self.launches.clone(), code, ..Fingerprint::default() })
    }
}

impl Results {
    /// Marks the cases that would now be launched or compiled differently. False if the kernels'
    /// text has changed and the NVRTC that was used is not here, so that only launches are
    /// compared.
    pub fn review(&mut self, day: &Day) -> Result<bool> {
        self.review_jobs(day, job::all(day))
    }

    /// The same for a sweep.
    pub fn review_sweep(&mut self, day: &Day, seed: u64) -> Result<bool> {
        // A case that the seed no longer draws cannot be compared, and stays marked.
        self.fingerprints.values_mut().for_each(|it| it.other_launches = true);
        self.review_jobs(day, job::sweep(day, seed, self.fingerprints.len()))
    }

    fn review_jobs(&mut self, day: &Day, jobs: Vec<Job>) -> Result<bool> {
        let Some(gpu) = self.properties.clone() else { return Ok(true) };
        let mut cases = Vec::new();
        for job in jobs {
            let size = job.size_in(day, &self.rows).unwrap_or(job.case.clone());
            cases.push((Rehearsed::new(day, &gpu, &job, &size)?, job.name));
        }
        let text = text_of(cases.iter().flat_map(|(case, _)| &case.kernels));
        cases.retain(|(_, name)| self.fingerprints.contains_key(name));
        let is_same_text = text == self.kernels_hash;
        let compiles = !is_same_text
            && Nvrtc::get().is_ok_and(|nvrtc| self.versions.get("nvrtc") == Some(&nvrtc.version));
        let compiled = cases.par_iter().map(|(case, _)| compiles.then(|| case.fingerprint(&gpu)));
        let compiled: Vec<_> = compiled.collect();
        for ((case, name), today) in cases.iter().zip(compiled) {
            let Some(recorded) = self.fingerprints.get_mut(name) else { continue };
            recorded.other_launches = case.launches != recorded.launches;
            if let Some(today) = today.transpose()? {
                recorded.other_code = today.code != recorded.code;
            }
        }
        if compiles {
            self.kernels_hash = text;
        }
        Ok(is_same_text || compiles)
    }
}

/// A digest of the kernels' names, and of every file that they could be made from, comments and
/// spacing aside. While it stays the same, nothing needs compiling.
fn text_of<'a>(kernels: impl Iterator<Item = &'a Kernel>) -> String {
    let kernels = kernels.collect_vec();
    let files: BTreeMap<_, _> =
        kernels.iter().map(|it| it.file).unique().flat_map(|it| it.folder.code()).collect();
    let lines = files.values().flat_map(|text| text.lines());
    let words = lines.flat_map(|line| line.split("//").take(1)).flat_map(str::split_whitespace);
    let names = kernels.iter().flat_map(|kernel| [kernel.file.name, &kernel.name]);
    digest(names.chain(words.map(|it| it as &str)))
}

/// A digest of the kernel's instructions, its constants and the size of its shared arrays.
fn machine_code(source: &Source, name: &str, gpu: &Gpu) -> Result<String> {
    let gpu = Gpu { stands_in: false, ..gpu.clone() };
    let cubin = Nvrtc::get()?.compile(source, name, &gpu)?;
    let unreadable = |error| Error::Setup(format!("NVRTC's cubin cannot be read: {error}"));
    let (file, symbol) = (object::File::parse(&*cubin.code), cubin.symbol.to_string_lossy());
    let mut parts = Vec::new();
    for section in file.map_err(unreadable)?.sections() {
        let name = section.name().map_err(unreadable)?;
        // A section is the kernel's own if its name ends with the kernel's.
        let kind = name.strip_suffix(&*symbol).unwrap_or(name);
        if [".text.", ".nv.shared.", ".nv.constant2.", ".nv.constant3"].contains(&kind) {
            let bytes = blake3::hash(section.data().map_err(unreadable)?);
            parts.push(format!("{kind} {} {bytes}", section.size()));
        }
    }
    Ok(digest(parts.into_iter().sorted()))
}

fn digest(parts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(part.as_ref().as_bytes()).update(b"\0");
    }
    hasher.finalize().to_hex()[..16].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    const KERNEL: &str = "
        __constant__ float TABLE[2] = {1, 2};
        __device__ float twice(float x) { return 2 * x; }
        __global__ void scale(float* y) {
            __shared__ float staged[64];
            staged[threadIdx.x] = twice(y[threadIdx.x]) + TABLE[blockIdx.x];
            __syncthreads();
            y[threadIdx.x] = staged[31 - threadIdx.x];
        }";

    fn code_after(old: &str, new: &str) -> String {
        let file = tempfile::NamedTempFile::with_suffix(".cu").unwrap();
        std::fs::write(&file, KERNEL.replace(old, new)).unwrap();
        let name = "scale".replace(old, new);
        machine_code(&Source::read(file.path(), &kernel_days::COMMON).unwrap(), &name, &Gpu::h100())
            .unwrap()
    }

    #[test]
    #[ignore = "needs NVRTC"]
    fn only_a_change_to_what_runs_changes_the_code() {
        let original = code_after("nothing", "");
        let neighbour = "\n\n__global__ void other(int* n) { ++*n; }\n__constant__";
        for (old, new) in [
            ("twice", "doubled"),
            ("scale", "grow"),
            ("staged", "tile"),
            ("__constant__", neighbour),
        ] {
            assert_eq!(code_after(old, new), original, "{new}");
        }
        for (old, new) in
            [("2 * x", "3 * x"), ("{1, 2}", "{1, 3}"), ("[64]", "[4096]"), ("__syncthreads();", "")]
        {
            assert_ne!(code_after(old, new), original, "{old}");
        }
    }
}
