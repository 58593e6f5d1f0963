use super::install::{Consent, Hosts};
use bursar_config::Environment;
use bursar_setup::plan::Plan;

/// Take out what `bursar install` added, and switch the older plugins back on. Your records stay
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    hosts: Hosts,
    #[command(flatten)]
    consent: Consent,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let environment = Environment::of_process()?;
    let mut plan = Plan::new(&environment)?;
    plan.remove(&args.hosts.sites())?;
    args.consent.carry_out(plan, "Restart the hosts. The ledger and the archive stay until `bursar forget`.")
}
