//! AES with its modes, GHASH, ChaCha20 and Poly1305: moves the library's state to `lanner_ciphers`, and back.

use std::cell::RefCell;
use std::hash::BuildHasher;

use lanner_ciphers::{Aes, Block, Data, Pad};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::fields::{FieldName, Instance};
use super::or_declined;
use super::raw::{Bytes, Longs, ghash_in_fours, ghash_in_pairs, wide_chacha20};

const BLOCK: i32 = size_of::<Block>() as i32;

struct Schedule {
    key: SmallVec<[u64; 4]>,
    aes: Aes,
}

impl Schedule {
    #[inline(never)]
    fn new(key: &[u64]) -> Option<Box<Schedule>> {
        let key = SmallVec::<[u64; 4]>::from_slice(key);
        let words: SmallVec<[[u8; 8]; 4]> = key.iter().map(|word| word.to_ne_bytes()).collect();
        Some(Box::new(Schedule { aes: Aes::new(words.as_flattened())?, key }))
    }

    /// Takes as long wherever the keys differ.
    #[inline]
    fn is_for(&self, key: &[u64]) -> bool {
        self.key.len() == key.len() && self.key.iter().zip(key).fold(0, |all, (a, b)| all | (a ^ b)) == 0
    }
}

/// Expanding a key takes as long as ten blocks do, so each thread keeps those of its recent connections, in pairs. The
/// address of the key's array chooses the pair. The key itself must not, since a cache's timing could then betray it.
#[inline(always)]
fn with_aes<T>(key: &Bytes, work: impl FnOnce(&Aes) -> Option<T>) -> Option<T> {
    type Pairs = RefCell<[[Option<Box<Schedule>>; 2]; 64]>;
    thread_local! {
        static RECENT: Pairs = const { RefCell::new([const { [None, None] }; 64]) };
    }
    let key = key.all::<u64>()?;
    let run = |pairs: &Pairs| {
        let pairs = &mut *pairs.borrow_mut();
        let recent = &mut pairs[FxBuildHasher.hash_one(key.as_ptr()) as usize % pairs.len()];
        let fits = |schedule: &Option<Box<Schedule>>| schedule.as_ref().is_some_and(|it| it.is_for(key));
        if !fits(&recent[0]) {
            recent.swap(0, 1);
            if !fits(&recent[0]) {
                recent[0] = Schedule::new(key);
            }
        }
        work(&recent[0].as_ref()?.aes)
    };
    RECENT.try_with(run).ok()?
}

/// `None` if the mode is that of another cipher.
fn key_of(mode: Instance) -> Option<Bytes> {
    static CIPHER: FieldName = FieldName::new("com/sun/crypto/provider/FeedbackCipher", "embeddedCipher");
    static KEY: FieldName = FieldName::new("com/sun/crypto/provider/AESCrypt", "lastKey");
    mode.object(&CIPHER)?.array(&KEY)
}

#[inline]
fn store(bytes: &[u8], mut array: Bytes) -> Option<()> {
    array.get_mut(0, bytes.len() as i32).map(|target| target.copy_from_slice(bytes))
}

#[inline]
fn data<'a>(source: &'a Bytes, from: i32, count: i32, target: &'a mut Bytes, to: i32) -> Option<Data<'a>> {
    match target.transfer(to, source, from, count)? {
        (Some(source), target) => Data::new(source, target).ok(),
        (None, both) => Some(both.into()),
    }
}

pub extern "C" fn block<const ENCRYPTS: bool>(key: Bytes, source: Bytes, from: i32, mut target: Bytes, to: i32) -> i64 {
    or_declined(|| {
        let mut block: Block = source.get(from, BLOCK)?.try_into().ok()?;
        with_aes(&key, |aes| {
            if ENCRYPTS {
                aes.encrypt_block(&mut block)
            } else {
                aes.decrypt_block(&mut block)
            }
            Some(())
        })?;
        target.get_mut(to, BLOCK)?.copy_from_slice(&block);
        Some(0)
    })
}

pub extern "C" fn ecb<const ENCRYPTS: bool>(
    mode: Instance,
    source: Bytes,
    from: i32,
    count: i32,
    mut target: Bytes,
    to: i32,
) -> i64 {
    or_declined(|| {
        with_aes(&key_of(mode).filter(|_| count % BLOCK == 0)?, |aes| {
            let data = data(&source, from, count, &mut target, to)?;
            if ENCRYPTS {
                aes.encrypt_ecb(data)
            } else {
                aes.decrypt_ecb(data)
            }
            Some(count)
        })
    })
}

pub extern "C" fn cbc<const ENCRYPTS: bool>(
    mode: Instance,
    source: Bytes,
    from: i32,
    count: i32,
    mut target: Bytes,
    to: i32,
) -> i64 {
    static CHAIN: FieldName = FieldName::new("com/sun/crypto/provider/CipherBlockChaining", "r");
    or_declined(|| {
        let (mut chain, chain_array) = mode.bytes(&CHAIN)?;
        with_aes(&key_of(mode).filter(|_| count % BLOCK == 0)?, |aes| {
            if ENCRYPTS {
                aes.encrypt_cbc(&mut chain, data(&source, from, count, &mut target, to)?);
            } else {
                // The method reads a block again after it has written, so any overlap is left to it.
                let are_apart = !target.is(&source) || from.abs_diff(to) >= count as u32;
                let (source, target) = are_apart.then(|| target.transfer(to, &source, from, count))??;
                aes.decrypt_cbc(&mut chain, source?, target);
            }
            Some(())
        })?;
        store(&chain, chain_array).map(|()| count)
    })
}

pub extern "C" fn ctr(mode: Instance, source: Bytes, from: i32, count: i32, mut target: Bytes, to: i32) -> i64 {
    const CLASS: &str = "com/sun/crypto/provider/CounterMode";
    static COUNTER: FieldName = FieldName::new(CLASS, "counter");
    static PAD: FieldName = FieldName::new(CLASS, "encryptedCounter");
    static USED: FieldName = FieldName::new(CLASS, "used");
    or_declined(|| {
        let ((mut counter, counter_array), pad_array, used) =
            (mode.bytes(&COUNTER)?, mode.array::<u8>(&PAD)?, mode.number(&USED)?);
        let mut pad = Pad::new(pad_array.all()?, used.get() as u32 as usize)?;
        with_aes(&key_of(mode)?, |aes| {
            data(&source, from, count, &mut target, to).map(|data| aes.apply_ctr(&mut counter, &mut pad, data))
        })?;
        used.set(pad.used() as u64);
        store(&counter, counter_array).and(store(pad.bytes(), pad_array)).map(|()| count)
    })
}

pub extern "C" fn chacha20(cipher: Instance, source: Bytes, from: i32, count: i32, mut target: Bytes, to: i32) -> i64 {
    const CLASS: &str = "com/sun/crypto/provider/ChaCha20Cipher";
    static START: FieldName = FieldName::new(CLASS, "startState");
    static COUNTER: FieldName = FieldName::new(CLASS, "counter");
    static LAST_COUNTER: FieldName = FieldName::new(CLASS, "finalCounterValue");
    static PAD: FieldName = FieldName::new(CLASS, "keyStream");
    static USED: FieldName = FieldName::new(CLASS, "keyStrOffset");
    static FILLED: FieldName = FieldName::new(CLASS, "keyStrLimit");
    const PAD_SIZE: i32 = 64;
    or_declined(|| {
        let (counter, pad_array, used) = (cipher.number(&COUNTER)?, cipher.array::<u8>(&PAD)?, cipher.number(&USED)?);
        // Where the array has room for more blocks, the library fills one or none.
        let filled = if pad_array.len() > PAD_SIZE { Some(cipher.number(&FILLED)?) } else { None };
        let spent = match filled.as_ref().map_or(PAD_SIZE, |filled| filled.get() as i32) {
            0 => PAD_SIZE as usize,
            PAD_SIZE => used.get() as u32 as usize,
            _ => return None,
        };
        let mut pad = Pad::new(pad_array.get(0, PAD_SIZE)?, spent)?;
        let (first, blocks) = (counter.get() as i64, pad.blocks_for(count.try_into().ok()?));
        // The method knows what to do where the counter wraps or runs out.
        (first as u32).checked_add(blocks as u32)?;
        let last = cipher.number(&LAST_COUNTER)?.get() as i64;
        let next = first.checked_add(blocks as i64).filter(|&next| next <= last)?;
        let start: [u8; 64] = cipher.array::<u32>(&START)?.all().and_then(|bytes| bytes.try_into().ok())?;
        let (key, nonce) = (*start[16..].first_chunk()?, *start.last_chunk()?);
        let data = data(&source, from, count, &mut target, to)?;
        lanner_ciphers::chacha20((key, nonce), first as u32, &mut pad, data, wide_chacha20());
        used.set(pad.used() as u64);
        filled.inspect(|filled| filled.set(PAD_SIZE as u64));
        counter.set(next as u64);
        store(pad.bytes(), pad_array).map(|()| 0)
    })
}

/// The state and the key are each two longs, the high one first.
pub extern "C" fn ghash(data: Bytes, start: i32, count: i32, mut state: Longs, key: Longs) -> i64 {
    let number = |array: &Longs| array.get::<u64>(0, 2).map(|longs| u128::from(longs[0]) << 64 | u128::from(longs[1]));
    or_declined(|| {
        let (old, key) = (number(&state)?, number(&key)?);
        let blocks = data.get(start, count.checked_mul(BLOCK)?)?.as_chunks().0;
        let new = ghash_in_fours(old, key, blocks).or_else(|| ghash_in_pairs(old, key, blocks));
        let new = new.unwrap_or_else(|| lanner_ciphers::ghash::update(old, key, blocks));
        state.get_mut(0, 2)?.copy_from_slice(&[(new >> 64) as u64, new as u64]);
        Some(0)
    })
}

pub extern "C" fn poly1305(_this: usize, data: Bytes, start: i32, count: i32, mut sum: Longs, key: Longs) -> i64 {
    let limbs = |array: &Longs| array.all::<i64>()?.try_into().ok();
    or_declined(|| {
        let new = lanner_ciphers::poly1305::update(limbs(&sum)?, limbs(&key)?, data.get(start, count)?.as_chunks().0)?;
        sum.apart_from(&key)?.get_mut(0, new.len() as i32)?.copy_from_slice(&new);
        Some(0)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tests in Java reach only the form that this CPU chooses.
    #[test]
    fn all_forms_of_ghash_agree() {
        let mut dice = fastrand::Rng::with_seed(1);
        for count in 0..100 {
            let blocks: Vec<Block> = (0..count).map(|_| dice.u128(..).to_le_bytes()).collect();
            let (state, key) = (dice.u128(..), dice.u128(..));
            for result in [ghash_in_pairs, ghash_in_fours].iter().filter_map(|form| form(state, key, &blocks)) {
                assert_eq!(result, lanner_ciphers::ghash::update(state, key, &blocks), "{count} blocks");
            }
        }
    }

    #[test]
    fn both_forms_of_chacha20_agree() {
        let mut dice = fastrand::Rng::with_seed(1);
        for length in (0..3000).step_by(37) {
            let secrets = (std::array::from_fn(|_| dice.u8(..)), std::array::from_fn(|_| dice.u8(..)));
            let counter = u32::MAX - dice.u32(47..60);
            let [narrow, wide] = [None, wide_chacha20()].map(|form| {
                let (mut data, mut pad) = (vec![7; length], Pad::new(&[9; 64], 60).unwrap());
                lanner_ciphers::chacha20(secrets, counter, &mut pad, data[..].as_mut().into(), form);
                (data, pad.bytes().to_vec())
            });
            assert_eq!(narrow, wide, "{length} bytes");
        }
    }
}
