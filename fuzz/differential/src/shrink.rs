//! Makes a failing program smaller, one marked part at a time.

use anyhow::Result;

use crate::marked::{parts, plain};

/// Of the parts within one, only so many are tried in its place.
const MOST_STAND_INS: usize = 3;

/// `still_fails` also refuses a program that does not compile.
pub fn shrink(marked: &str, mut still_fails: impl FnMut(&str) -> Result<bool>) -> Result<String> {
    let mut best = marked.to_owned();
    // Expressions are many, and most go with their statements.
    for with_expressions in [false, false, true, false] {
        let mut index = 0;
        while index < parts(&best).len() {
            let mut smaller = None;
            for candidate in candidates(&best, index, with_expressions) {
                if still_fails(&candidate)? {
                    smaller = Some(candidate);
                    break;
                }
            }
            match smaller {
                Some(candidate) => best = candidate,
                None => index += 1,
            }
        }
    }
    Ok(best)
}

fn candidates(marked: &str, index: usize, with_expressions: bool) -> Vec<String> {
    let all = parts(marked);
    let part = &all[index];
    if !with_expressions && !part.simplest.is_empty() {
        return Vec::new();
    }
    let mut stand_ins = vec![part.simplest];
    let mut covered = part.range.start;
    for inner in all[index + 1..].iter().take_while(|inner| inner.range.start < part.range.end) {
        if inner.simplest == part.simplest && inner.range.start >= covered && stand_ins.len() <= MOST_STAND_INS {
            stand_ins.push(&marked[inner.range.clone()]);
            covered = inner.range.end;
        }
    }
    let length = plain(&marked[part.range.clone()]).len();
    stand_ins.retain(|text| plain(text).len() < length);
    stand_ins.iter().map(|text| [&marked[..part.range.start], text, &marked[part.range.end..]].concat()).collect()
}

#[test]
fn only_what_the_failure_needs_is_left() {
    use crate::marked::{removable, replaceable};
    let sum = replaceable("1", &format!("({} + {})", replaceable("1", "left"), replaceable("1", "culprit")));
    let branch = removable(&format!("if (c) {{{}}}", removable(&format!("x = {sum};"))));
    let program = [removable("first;"), branch, removable("last;")].concat();
    let shrunk = shrink(&program, |candidate| Ok(plain(candidate).contains("culprit"))).unwrap();
    assert_eq!(plain(&shrunk), "x = culprit;");
}
