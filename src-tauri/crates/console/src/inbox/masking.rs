//! A request and its run are one whole to masking: what either gives away is masked in both.

use watchdesk_model::fields::Part;
use watchdesk_model::{ExecutionId, Timestamp};
use watchdesk_privacy::{Batch, MaskedExecution, Rules};
use watchdesk_store::{Request, Spread, Writer};

use super::scope;
use crate::Result;

/// Masks the run's values in an ask or a decision, and that one's values in the run and its other requests.
pub(super) fn join_run<T: Part>(
    writer: &Writer,
    batch: &mut Batch,
    run: Option<&ExecutionId>,
    masked: &mut MaskedExecution<T>,
) -> Result<()> {
    let Some(run) = run else { return Ok(()) };
    let held = writer.mask_held_copies(run, masked)?;
    if writer.mask_stored_copies(run, masked, &held, Timestamp::now())? == Spread::Rewritten {
        writer.keep_sealed(run, &batch.seal(run, masked, writer.public_keys()?)?)?;
    }
    Ok(())
}

/// Whether there was anything left to mask.
pub(crate) fn mask_requests_of(writer: &Writer, batch: &mut Batch, rules: &Rules, run: &ExecutionId) -> Result<bool> {
    let mask = |any, request: &Request| Ok(mask_stored_request(writer, batch, rules, request)? || any);
    writer.requests_of(run)?.iter().try_fold(false, mask)
}

/// The same for one request.
pub(crate) fn mask_stored_request(
    writer: &Writer,
    batch: &mut Batch,
    rules: &Rules,
    request: &Request,
) -> Result<bool> {
    let (id, run, scope) = (&request.row.id, request.row.execution_id.as_ref(), scope(rules, request));
    let Some((ask, _)) = writer.request_content_or_remains(request)? else { return Ok(false) };
    let mut ask = batch.mask_marked_part(ask, &[], &scope);
    ask.mask_copies_of(&writer.held_in(id)?);
    join_run(writer, batch, run, &mut ask)?;
    if ask.has_masks() {
        writer.rewrite_ask(request, &ask.head)?;
        writer.keep_sealed(id, &batch.seal(id, &ask, writer.public_keys()?)?)?;
    }
    let Some((_, Some(decision))) = writer.request_content_or_remains(request)? else { return Ok(ask.has_masks()) };
    let mut decision = batch.mask_marked_part(decision, &[], &scope);
    decision.mask_copies_of(&writer.held_in(id)?);
    join_run(writer, batch, run, &mut decision)?;
    if decision.has_masks() {
        writer.rewrite_decision(request, &decision.head)?;
        writer.keep_sealed(id, &batch.seal(id, &decision, writer.public_keys()?)?)?;
    }
    Ok(ask.has_masks() || decision.has_masks())
}
