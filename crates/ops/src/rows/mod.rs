//! How rows meet threads. A [`RowPlanner`] has the rules, and gives a [`RowPlan`] to launch.

mod group;
mod plan;
mod planner;

pub use group::{SHARED_BLOCK, ThreadGroup};
pub use plan::RowPlan;
pub use planner::{PART_BYTES, RowPlanner};
