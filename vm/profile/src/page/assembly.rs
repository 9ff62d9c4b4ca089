//! The machine code in which one method has spent its time. That may be the code of the methods that inline it.

use std::cmp::Reverse;

use maud::{Markup, html};

use crate::data::{Instruction, Listing, Profile};
use crate::ranking::percent;

const MOST_LISTINGS: usize = 2;
const MOST_HOT_INSTRUCTIONS: usize = 12;
/// So many instructions are shown on each side of a hot one.
const SURROUNDINGS: usize = 4;

/// `all` is the whole sampled time.
pub fn of_function(profile: &Profile, function: usize, all: u64) -> Markup {
    let is_own = |it: &Instruction| it.owner == function;
    let own_millis =
        |listing: &Listing| listing.instructions.iter().filter(|it| is_own(it)).map(|it| it.millis).sum::<u64>();
    let mut listings: Vec<&Listing> = profile.listings.iter().filter(|listing| own_millis(listing) > 0).collect();
    listings.sort_by_key(|listing| Reverse(own_millis(listing)));
    html! {
        @for listing in listings.into_iter().take(MOST_LISTINGS) {
            @let shown = near_hottest(listing, &is_own);
            h4 { "Machine code of " (listing.title) }
            table.assembly {
                @for (index, instruction) in shown.iter().enumerate() {
                    @let before = index.checked_sub(1).map(|before| shown[before]);
                    @let follows = before.is_none_or(|before| before.number + 1 == instruction.number);
                    tr.other[!is_own(instruction)].after-gap[!follows] {
                        td { @if instruction.millis > 0 { (percent(instruction.millis, all)) } }
                        td { (format!("{:#x}", instruction.offset)) }
                        td { (instruction.text) }
                        td { @if !follows || before.is_none_or(|before| before.frame != instruction.frame) { (origin(profile, instruction)) } }
                    }
                }
            }
        }
    }
}

fn near_hottest<'a>(listing: &'a Listing, is_own: &dyn Fn(&Instruction) -> bool) -> Vec<&'a Instruction> {
    let mut hottest: Vec<&Instruction> = listing.instructions.iter().filter(|it| is_own(it) && it.millis > 0).collect();
    hottest.sort_by_key(|it| Reverse(it.millis));
    hottest.truncate(MOST_HOT_INSTRUCTIONS);
    let is_near = |it: &&Instruction| hottest.iter().any(|hot| hot.number.abs_diff(it.number) <= SURROUNDINGS);
    listing.instructions.iter().filter(is_near).collect()
}

/// `indexOf LinkedList.java:600`
fn origin(profile: &Profile, instruction: &Instruction) -> String {
    let function = profile.function_of(instruction.frame);
    let name = function.name.rsplit("::").next().unwrap_or_default();
    format!("{name} {}", function.place(profile.frames[instruction.frame].line).unwrap_or_default())
}
