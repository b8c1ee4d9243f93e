//! The pictures that come from the simulator's traces, as `book/pictures.toml` lists them.

use std::{collections::BTreeMap, fs, path::Path};

use course::Day;
use kernel_days::{Error, Result};
use serde::Deserialize;

use super::{Page, anchored, map::Map, viewer::Viewer};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct OfDay {
    /// By the step's name.
    #[serde(default)]
    maps: BTreeMap<String, Map>,
    #[serde(default)]
    viewers: BTreeMap<String, Viewer>,
}

pub(crate) fn pages(day: &Day, list: &Path) -> Result<Vec<Page>> {
    let text = fs::read_to_string(list).map_err(Error::io(list))?;
    let mut days: BTreeMap<String, OfDay> = toml::from_str(&text)
        .map_err(|error| Error::Input(format!("{}: {error}", list.display())))?;
    let OfDay { maps, viewers } = days.remove(day.name).unwrap_or_default();

    let viewers = viewers.iter().map(|(name, viewer)| Ok(anchored(name, &viewer.html(day)?)));
    let viewers = viewers.collect::<Result<String>>().map(|text| ("viewers.md".into(), text));
    let maps = maps.iter().map(|(step, map)| {
        let step = day.step(step)?;
        Ok((format!("maps/{}.svg", step.name), map.picture(day, step)?))
    });
    maps.chain([viewers]).collect()
}
