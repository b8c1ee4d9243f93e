//! Puts new rows among those of earlier runs, and decides which of the peers' still stand.

use std::collections::BTreeMap;

use super::{
    job::Job,
    results::{Fingerprint, LIMIT, Results, Row},
};

/// A peer's time stands beside a limit that is this close to the one that it was taken beside.
const SAME_LIMIT: f64 = 0.02;

impl Results {
    /// Replaces our own rows of the case called `name`.
    pub fn replace(&mut self, name: &str, ours: Vec<Row>, fingerprint: Fingerprint) {
        let before = self.limit_ms(name);
        let earlier: Vec<_> = self.rows.extract_if(.., |row| row.is_of(name)).collect();
        let size = ours.first().map(|row| row.case.clone());
        self.rows.extend(ours);
        let now = self.limit_ms(name);
        for mut peer in earlier.into_iter().filter(|row| row.peer().is_some()) {
            // Kept with the row, or the limit could drift away by 2% at a time.
            peer.beside_ms = peer.beside_ms.or(before);
            let has_moved = |(then, now): (f64, f64)| (now / then - 1.0).abs() > SAME_LIMIT;
            if Some(&peer.case) != size.as_ref() {
                peer.set_aside("the GPU now has room for another size");
            } else if peer.median_ms.is_some() && peer.beside_ms.zip(now).is_some_and(has_moved) {
                peer.set_aside("the limit has moved by over 2%");
            }
            self.rows.push(peer);
        }
        self.fingerprints.insert(name.to_owned(), fingerprint);
    }

    /// Takes the versions that the peers have now, and sets aside what others measured.
    pub fn update_peers(&mut self, versions: BTreeMap<String, String>) {
        let differs = |package: &str| {
            versions.get(package).is_some_and(|now| self.versions.get(package) != Some(now))
        };
        for row in &mut self.rows {
            // They all run on PyTorch.
            if row.package().is_some_and(|package| differs(package) || differs("torch")) {
                row.set_aside("its version has changed");
            }
        }
        self.versions.extend(versions);
    }

    /// Adds the peers' new rows, each in the place of its old one.
    pub fn add_peers(&mut self, rows: Vec<Row>) {
        for row in rows {
            let name = row.meant();
            self.rows.retain(|old| !old.is_of(name) || old.implementation != row.implementation);
            self.rows.push(Row { beside_ms: self.limit_ms(name), ..row });
        }
    }

    pub fn peers_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Row> {
        self.rows.iter().filter(move |row| row.is_of(name) && row.peer().is_some())
    }

    /// Whether the job has no peers yet, or some that were set aside.
    pub fn lacks_peers(&self, job: &Job) -> bool {
        let mut peers = self.peers_of(&job.name).peekable();
        job.has_peers && (peers.peek().is_none() || peers.any(|row| row.stale))
    }

    /// In the order of `jobs`, however many runs they come from, with the peers last.
    pub fn tidy(&mut self, jobs: &[Job]) {
        self.rows.sort_by_cached_key(|row| {
            let place = jobs.iter().position(|job| row.is_of(&job.name));
            (row.peer().is_some(), place.unwrap_or(jobs.len()))
        });
    }

    fn limit_ms(&self, name: &str) -> Option<f64> {
        self.rows.iter().find(|row| row.is_of(name) && row.implementation == LIMIT)?.median_ms
    }
}

impl Row {
    /// No table shows it any more, but its time is not lost.
    pub fn set_aside(&mut self, reason: &str) {
        if let Some(ms) = self.median_ms.take() {
            self.note = Some(format!("it took {ms} ms, but {reason}"));
        }
        (self.p10_ms, self.p90_ms, self.stale) = (None, None, true);
    }

    /// The first word of a peer's name, such as `torch` for `torch.compile`.
    pub fn package(&self) -> Option<&str> {
        self.peer()?.split(['.', ' ']).next()
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    /// As the first release wrote it.
    fn released() -> Results {
        let text = r#"{"format":1,"gpu":"","versions":{"torch":"2.11","liger":"0.8"},
            "kernels_hash":"0","rows":[
            {"case":"a","impl":"best","median_ms":2.0}, {"case":"a","impl":"limit","median_ms":1.0},
            {"case":"b","impl":"best","median_ms":7.0}, {"case":"b","impl":"limit","median_ms":6.0},
            {"case":"a","impl":"peer:torch.compile","median_ms":3.0},
            {"case":"a","impl":"peer:liger x16","median_ms":4.0}]}"#;
        Results::parse(text.as_bytes(), Path::new("")).unwrap()
    }

    fn record(results: &mut Results, size: &str, limit: f64) {
        let row = |name, ms| Row {
            median_ms: Some(ms),
            stands_for: (size != "a").then(|| "a".into()),
            ..Row::new(size, name, None)
        };
        results.replace("a", vec![row("best", 1.5), row(LIMIT, limit)], Fingerprint::default());
    }

    fn peers(results: &Results) -> Vec<Option<f64>> {
        results.peers_of("a").map(|row| row.median_ms).collect()
    }

    #[test]
    fn a_new_run_of_one_case_keeps_the_other_cases_and_its_own_peers() {
        let mut results = released();
        record(&mut results, "a", 1.019);
        let times: Vec<_> = results.rows.iter().filter_map(|row| row.median_ms).collect();
        assert_eq!(times, [7.0, 6.0, 1.5, 1.019, 3.0, 4.0]);
    }

    #[test]
    fn peers_are_set_aside_once_the_limit_has_drifted_or_the_size_differs() {
        let mut results = released();
        record(&mut results, "a", 0.985);
        record(&mut results, "a", 0.97);
        assert_eq!(peers(&results), [None, None]);
        let note = results.peers_of("a").next().unwrap().note.clone().unwrap();
        assert_eq!(note, "it took 3 ms, but the limit has moved by over 2%");

        let mut results = released();
        record(&mut results, "half of a", 1.0);
        assert_eq!(peers(&results), [None, None]);
    }

    #[test]
    fn a_new_version_sets_aside_only_what_runs_on_it() {
        let after = |torch: &str, liger: &str| {
            let mut results = released();
            let versions = [("torch", torch), ("liger", liger)];
            results.update_peers(versions.map(|(a, b)| (a.into(), b.into())).into());
            peers(&results)
        };
        assert_eq!(after("2.11", "0.8"), [Some(3.0), Some(4.0)]);
        assert_eq!(after("2.11", "0.9"), [Some(3.0), None]);
        assert_eq!(after("2.12", "0.8"), [None, None]);
    }

    #[test]
    fn a_peers_new_row_replaces_its_old_one() {
        let mut results = released();
        let row = Row { median_ms: Some(2.5), ..Row::new("a", "peer:liger x16", None) };
        results.add_peers(vec![row]);
        assert_eq!(peers(&results), [Some(3.0), Some(2.5)]);
        assert_eq!(results.rows.last().unwrap().beside_ms, Some(1.0));
    }
}
