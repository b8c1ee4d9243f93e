//! The simulator as a device.

use base::Result;
use sim::{Settings, Simulator};

use super::Device;
use crate::simulated::Simulated;

impl Device {
    /// The simulator, with an H100's limits unless `KERNEL_DAYS_CARD` names another GPU.
    pub fn simulator() -> Result<Self> {
        Self::simulator_with(Settings::from_env()?)
    }

    /// The simulator, set up as you like.
    #[doc(hidden)]
    pub fn simulator_with(settings: Settings) -> Result<Self> {
        let gpu = settings.gpu.clone();
        Ok(Self::new(Simulated::new(settings)?, gpu))
    }

    /// The simulator's own side, with its counts and traces. `None` on a GPU.
    #[doc(hidden)]
    pub fn as_simulator(&self) -> Option<&Simulator> {
        self.backend().map(|simulated: &Simulated| &simulated.simulator)
    }
}
