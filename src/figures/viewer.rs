//! What the book's access viewer is given: the first requests of a few steps, on one case.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Result,
    course::{Day, Observed, Sample},
    device::sim::{Trace, WarpRequest},
};

/// Of the first block, and for each of them in a launch. The rest only repeat these.
const WARPS: u16 = 2;
const REQUESTS: usize = 48;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Viewer {
    steps: Vec<String>,
    case: Sample,
}

impl Viewer {
    /// An element for `book/viewer.js` to fill.
    pub(super) fn html(&self, day: &Day) -> Result<String> {
        let pane = |name: &String| {
            let step = day.step(name)?;
            let Observed { counts, launches, .. } = self.case.observe(day, step, None)?;
            let launches = launches.iter().map(launch).collect_vec();
            Ok(json!({"step": step.name, "counts": counts, "launches": launches}))
        };
        let panes = self.steps.iter().map(pane).collect::<Result<Vec<_>>>()?;
        let data = json!({"case": self.case.case(day)?.to_string(), "panes": panes});
        let data = data.to_string().replace('<', r"\u003c");
        Ok(format!("<div class=\"viewer\"><script type=\"application/json\">{data}</script></div>"))
    }
}

fn launch(trace: &Trace) -> Value {
    let requests = trace.requests();
    let of_warp = |warp| {
        let own = requests.iter().filter(|it| it.block == 0 && it.warp == warp).collect_vec();
        // A long loop would leave no room for what follows it.
        let times = |source| own.iter().filter(|it| it.source == source).count();
        let sources = own.iter().map(|it| it.source).unique().collect_vec();
        let fits = |most: &usize| {
            sources.iter().map(|&it| times(it).min(*most)).sum::<usize>() <= REQUESTS
        };
        let most = (1..=REQUESTS).rev().find(fits).unwrap_or(1);
        let is_early = |&(index, request): &(usize, &&WarpRequest)| {
            own[..index].iter().filter(|it| it.source == request.source).count() < most
        };
        let shown =
            own.iter().enumerate().filter(is_early).map(|(_, request)| request).collect_vec();
        json!({"requests": shown, "all": own.len()})
    };
    json!({
        "kernel": trace.kernel.split('<').next(),
        "warps": (0..WARPS).map(of_warp).collect_vec(),
    })
}
