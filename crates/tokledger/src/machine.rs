//! Which machine this is.

use tokledger_store::Machine;

use crate::Options;

impl Options {
    /// `$TOKLEDGER_HOST` and `$TOKLEDGER_MACHINE_ID` take the place of the system's name and id.
    pub(crate) fn on_machine<T>(&self, act: impl FnOnce(Machine<'_>) -> T) -> T {
        let variable =
            |name| self.environment.variable(name).map(|value| value.to_string_lossy().into_owned());
        let name = variable("TOKLEDGER_HOST")
            .unwrap_or_else(|| gethostname::gethostname().to_string_lossy().into_owned());
        act(Machine {
            name: &name,
            id: &|| variable("TOKLEDGER_MACHINE_ID").or_else(|| machine_uid::get().ok()),
        })
    }
}
