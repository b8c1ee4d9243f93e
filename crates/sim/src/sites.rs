//! The places in a kernel's source that make requests.

use std::fmt;

use rustc_hash::FxHashMap;

use crate::program::Program;

pub(crate) type SiteId = u16;

/// A line of the kernel's source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Line {
    pub(crate) file: String,
    pub(crate) number: u32,
    pub(crate) text: String,
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.number, self.text)
    }
}

/// Numbers the sites of one launch as they appear.
pub(crate) struct Sites<'a> {
    program: &'a Program,
    ids: FxHashMap<u64, SiteId>,
    calls: Vec<Vec<u64>>,
}

impl<'a> Sites<'a> {
    pub(crate) fn new(program: &'a Program) -> Self {
        Self { program, ids: FxHashMap::default(), calls: Vec::new() }
    }

    /// The site of the program's latest request, whose hash is `hash`.
    #[inline]
    pub(crate) fn latest(&mut self, hash: u64) -> SiteId {
        match self.ids.get(&hash) {
            Some(&id) => id,
            None => self.add(hash),
        }
    }

    #[cold]
    fn add(&mut self, hash: u64) -> SiteId {
        let id = SiteId::try_from(self.calls.len()).unwrap_or(SiteId::MAX);
        self.calls.push(self.program.latest_calls());
        self.ids.insert(hash, id);
        id
    }

    /// The innermost line in the kernel's own file: the reader's call, not our helper's inside.
    pub(crate) fn line(&self, site: SiteId) -> Line {
        let own = self.lines(site).find(|line| line.file == self.program.source.path);
        own.or_else(|| self.lines(site).next()).unwrap_or_default()
    }

    /// The calls that led to `site`, innermost first.
    pub(crate) fn lines(&self, site: SiteId) -> impl Iterator<Item = Line> {
        let Program { info, source, load_bias, .. } = self.program;
        self.calls[usize::from(site)].iter().filter_map(move |address| {
            let (path, number) = info.line_before(address.wrapping_sub(*load_bias))?;
            let (file, text) = source.line(path, number)?;
            Some(Line { file, number, text })
        })
    }
}
