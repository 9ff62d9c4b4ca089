//! Searching and comparing strings, of Latin-1 bytes or of chars.

use super::or_declined;
use super::raw::{Bytes, Element, equal_lanes, with_avx2};
use super::scans::{LANES, ShortText, WIDE, block, each, first_difference, first_lane, skip_while};

#[inline(always)]
fn order<A: Copy + Into<i32>, B: Copy + Into<i32>>(a: &[A], b: &[B], difference: Option<usize>) -> i32 {
    difference.map_or(a.len() as i32 - b.len() as i32, |index| a[index].into() - b[index].into())
}

pub extern "C" fn compare<T: Element + Into<i32>>(a: Bytes, b: Bytes) -> i64 {
    or_declined(|| {
        let (words, (a, b)) = ([a.words()?, b.words()?], (a.all::<T>()?, b.all::<T>()?));
        let count = a.len().min(b.len());
        if count * size_of::<T>() > 32 {
            return Some(compare_long(a, b));
        }
        // Whole words need no case for each length.
        for (index, (left, right)) in words[0].iter().zip(words[1]).enumerate() {
            if left != right {
                let unit = (8 * index + (left ^ right).trailing_zeros() as usize / 8) / size_of::<T>();
                return Some(order(a, b, (unit < count).then_some(unit)));
            }
        }
        Some(order(a, b, None))
    })
}

#[inline(never)]
fn compare_long<T: Element + Into<i32>>(a: &[T], b: &[T]) -> i32 {
    order(a, b, first_difference(a, b))
}

/// As `first_difference`, where the second may be narrower.
#[inline(always)]
fn first_mixed_difference<T: Element, N: Element + Into<T>>(a: &[T], b: &[N]) -> Option<usize> {
    first_lane!(a.len().min(b.len()), |at, width| !equal_lanes(block(a, at, width), each(block(b, at, width), N::into)))
}

pub extern "C" fn compare_mixed(bytes: Bytes, chars: Bytes) -> i64 {
    or_declined(|| {
        let (bytes, chars) = (bytes.all::<u8>()?, chars.all::<u16>()?);
        Some(order(bytes, chars, first_mixed_difference(chars, bytes)))
    })
}

fn position(from: i32, found: Option<usize>) -> i64 {
    found.map_or(-1, |index| i64::from(from) + index as i64)
}

#[inline(always)]
fn first_place(from: i32, places: u64) -> i64 {
    if places == 0 { -1 } else { i64::from(from) + i64::from(places.trailing_zeros()) }
}

#[inline(always)]
fn find_unit<T: Element>(text: &[T], wanted: T) -> Option<usize> {
    first_lane!(text.len(), |at, width| equal_lanes(block(text, at, width), [wanted; LANES]))
}

/// The caller has made sure that the char is a Latin-1 one.
pub extern "C" fn find_byte(text: Bytes, wanted: i32, from: i32, end: i32) -> i64 {
    #[inline(never)]
    fn in_long(text: &[u8], wanted: u8, from: i32) -> i64 {
        position(from, memchr::memchr(wanted, text))
    }
    or_declined(|| {
        let (text, wanted) = (text.with_lead(from, end.checked_sub(from)?)?, wanted as u8);
        Some(match ShortText::of(text) {
            Some(short) => first_place(from, short.places_of(wanted)),
            None => in_long(&text[LANES..], wanted, from),
        })
    })
}

pub extern "C" fn find_char(text: Bytes, wanted: i32, from: i32, end: i32) -> i64 {
    or_declined(|| {
        let text = text.get::<u16>(from, end.checked_sub(from)?)?;
        let Ok(wanted) = u16::try_from(wanted) else { return Some(-1) };
        // A search for a separator ends soon, however long the text.
        let (head, tail) = text.split_at(text.len().min(WIDE));
        let in_tail = || {
            let skipped = skip_while(tail, |run| !run.iter().fold(false, |any, &char| any | (char == wanted)));
            find_unit(&tail[skipped..], wanted).map(|index| head.len() + skipped + index)
        };
        Some(position(from, find_unit(head, wanted).or_else(in_tail)))
    })
}

/// Compares a word that is not empty only where the text has both its first and its last unit.
#[inline(always)]
fn find_word<T: Element, N: Element + Into<T>>(text: &[T], word: &[N]) -> Option<usize> {
    let (first, last) = (word[0].into(), word[word.len() - 1].into());
    let ends = text.get(word.len() - 1..)?;
    let mut start = 0;
    loop {
        let (starts, ends) = (&text[start..ends.len()], &ends[start..]);
        start += first_lane!(ends.len(), |at, width| {
            equal_lanes(block(starts, at, width), [first; LANES]) & equal_lanes(block(ends, at, width), [last; LANES])
        })?;
        // Most false starts end at the second unit.
        let is_possible = || text[start + 1] == word[1].into();
        if word.len() <= 2 || (is_possible() && first_mixed_difference(&text[start..], word).is_none()) {
            return Some(start);
        }
        start += 1;
    }
}

pub extern "C" fn find_bytes(text: Bytes, length: i32, word: Bytes, word_length: i32, from: i32) -> i64 {
    or_declined(|| {
        let (text, word) = (text.with_lead(from, length.checked_sub(from)?)?, word.get::<u8>(0, word_length)?);
        let (&first, rest) = word.split_first()?;
        let Some(short) = ShortText::of(text) else { return Some(find_in_long(&text[LANES..], word, from)) };
        // Where each part of the word that has been matched so far ends.
        let mut ends = short.places_of(first);
        for &byte in rest {
            ends = ends << 1 & short.places_of(byte);
            if ends == 0 {
                return Some(-1);
            }
        }
        Some(first_place(from, ends >> rest.len()))
    })
}

#[inline(never)]
fn find_in_long(text: &[u8], word: &[u8], from: i32) -> i64 {
    /// `memmem` is faster, but preparing it costs more than a search that ends sooner than this.
    const NEAR: usize = 1024;
    #[inline(never)]
    fn find_far(text: &[u8], word: &[u8]) -> Option<usize> {
        memchr::memmem::find(&text[NEAR..], word).map(|index| NEAR + index)
    }
    let near = &text[..text.len().min(NEAR + word.len())];
    let found = with_avx2(
        #[inline(always)]
        || find_word(near, word),
    );
    position(from, if found.is_none() && near.len() < text.len() { find_far(text, word) } else { found })
}

pub extern "C" fn find_chars<N: Element + Into<u16>>(
    text: Bytes,
    length: i32,
    word: Bytes,
    word_length: i32,
    from: i32,
) -> i64 {
    or_declined(|| {
        let text = text.get::<u16>(from, length.checked_sub(from)?)?;
        let word = word.get::<N>(0, word_length).filter(|word| !word.is_empty())?;
        Some(position(from, find_word(text, word)))
    })
}
