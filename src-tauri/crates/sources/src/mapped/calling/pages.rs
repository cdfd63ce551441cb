//! Reads a list page by page, without trusting it to end.

use std::collections::HashSet;

use serde_json::Value;
use watchdesk_formats::own::scalar;

use super::caller::Caller;
use super::{Result, misfit};
use crate::mapped::reading::{Item, Reader, items};
use crate::mapped::syntax::{Listing, Paging, Spot, Turn, Values, Words};

/// A filtered list may have pages with nothing new, but not without end.
const MOST_BARREN_PAGES: u32 = 200;

impl Caller {
    /// A list without a call is inside the record that `values` holds.
    pub async fn answer(&self, listing: &Listing, values: &Values, page: Option<&Value>) -> Result<Value> {
        let Some(call) = &listing.call else { return Ok(values.record.clone()) };
        match (listing.paging.as_ref().map(|paging| &paging.turn), page) {
            (Some(Turn::Link(_)), Some(Value::String(link))) => self.follow(call, values, link).await,
            (_, Some(page)) => self.read(call, &values.clone().with("page", page.clone())).await,
            (Some(Turn::Number(first) | Turn::Offset(first)), None) => {
                self.read(call, &values.clone().with("page", *first)).await
            }
            (_, None) => self.read(call, values).await,
        }
    }

    /// One page's items, and what asks for the next page.
    pub async fn page(
        &self,
        words: &Words,
        listing: &Listing,
        values: &Values,
        page: Option<&Value>,
    ) -> Result<(Vec<Item>, Option<Value>)> {
        let answer = self.answer(listing, values, page).await?;
        let items =
            items(&mut Reader::new(words), listing, &answer).map_err(|why| misfit(listing.call.as_ref(), why))?;
        Ok((items, listing.paging.as_ref().and_then(|paging| next(paging, listing, &answer, page))))
    }

    pub async fn all(&self, words: &Words, listing: &Listing, values: &Values) -> Result<Vec<Item>> {
        let (mut all, mut page, mut barren) = (Vec::new(), None, 0);
        let (mut ids, mut pages) = (HashSet::new(), HashSet::new());
        loop {
            let (items, next) = self.page(words, listing, values, page.as_ref()).await?;
            let before = all.len();
            // A request's id may be unique only within its run.
            all.extend(items.into_iter().filter(|item| ids.insert((item.id.clone(), item.text("execution")))));
            barren = if all.len() == before { barren + 1 } else { 0 };
            match next {
                None => return Ok(all),
                Some(next) if barren < MOST_BARREN_PAGES && pages.insert(next.to_string()) => page = Some(next),
                Some(_) => return Err(misfit(listing.call.as_ref(), "its pages never end; check `paging`")),
            }
        }
    }
}

fn next(paging: &Paging, listing: &Listing, answer: &Value, page: Option<&Value>) -> Option<Value> {
    let says_no = |more: Option<&Value>| more.and_then(scalar).is_none_or(|more| ["false", "0", ""].contains(&&*more));
    if paging.more.as_ref().is_some_and(|more| says_no(more.first(answer))) {
        return None;
    }
    // Before `where`, since the source counts those items too.
    let items = listing.each.items(&Spot::top(answer));
    let moved = |first: &u64, by: usize| {
        (!items.is_empty()).then(|| page.and_then(Value::as_u64).unwrap_or(*first).saturating_add(by as u64).into())
    };
    let next = match &paging.turn {
        Turn::Cursor(pointer) | Turn::Link(pointer) => pointer.first(answer).cloned(),
        Turn::After(pointer) => pointer.first(items.last()?.value).cloned(),
        Turn::Number(first) => moved(first, 1),
        Turn::Offset(first) => moved(first, items.len()),
    };
    next.filter(|next| next != "" && *next != false)
}
