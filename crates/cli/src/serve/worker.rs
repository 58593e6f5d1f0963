//! Answers one session's requests in order.

use super::link::Link;
use super::live::Live;
use bursar_config::Environment;
use bursar_protocol::wire::{HostEvent, Output, Request};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

/// A server host never says that it is done with a session. One this quiet leaves memory, and is opened again on use.
const IDLE: Duration = Duration::from_secs(2 * 3600);

pub fn serve(environment: &Environment, link: &Arc<Link>, requests: &Receiver<Request>) {
    let mut live: Option<Live> = None;
    loop {
        match requests.recv_timeout(IDLE) {
            Ok(request) => super::send(&answer(environment, link, &mut live, request)),
            Err(RecvTimeoutError::Timeout) => drop(live.take_if(|live| live.is_stored())),
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

/// After an error or a panic the session is dropped, so that the next request starts from what was last saved.
fn answer<'e>(environment: &'e Environment, link: &Arc<Link>, live: &mut Option<Live<'e>>, request: Request) -> Output {
    let id = request.id;
    link.start(id);
    let served = catch_unwind(AssertUnwindSafe(|| {
        let earlier = live.take();
        let mut session = match (&request.event, earlier) {
            // An adapter opens a session again after a fault of its own. The children at work are still known.
            (_, Some(session)) => session,
            (HostEvent::Open(opening), None) => Live::open(environment, link, &request.session, opening)?,
            (_, None) => return Ok(Output::NotOpen { id }),
        };
        let effects = session.handle(request)?;
        *live = Some(session);
        anyhow::Ok(Output::Response { id, effects })
    }));
    let problem = match served {
        Ok(Ok(output)) => return output,
        Ok(Err(error)) => format!("{error:#}"),
        Err(panic) => {
            let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            format!("it hit a fault of its own ({}). Please report that", cause.unwrap_or("a panic"))
        }
    };
    Output::Failure { id, problem: crate::output::printable(&problem) }
}
