//! The one list of days.

use course::Day;
use itertools::Itertools;
use kernel_days::{Error, Result};

/// Every day that the gallery depends on, in order.
pub const DAYS: &[Day] = &include!(concat!(env!("OUT_DIR"), "/days.rs"));

/// The days with these names or numbers, or all of them if there are none.
pub(crate) fn select(names: &[String]) -> Result<Vec<&'static Day>> {
    let find = |name: &String| {
        DAYS.iter()
            .find(|day| day.name == name || day.name.strip_prefix("day") == Some(name))
            .ok_or_else(|| {
                let known = DAYS.iter().map(|day| day.name).join(", ");
                Error::Input(format!("there is no day '{name}'; the course has {known}"))
            })
    };
    if names.is_empty() { Ok(DAYS.iter().collect()) } else { names.iter().map(find).collect() }
}
