//! Stream ciphers, whose data may end anywhere in a block.

use chacha20::cipher::array::ArraySize;
use chacha20::cipher::consts::U64;
use chacha20::cipher::{Array, KeyIvInit, StreamCipherCore};
use chacha20::variants::Ietf;
use chacha20::{ChaChaCore, R20};

use crate::wide_chacha20::{BATCH, Batch};
use crate::{Blocks, Data};

/// The latest block of key stream.
pub struct Pad<Size: ArraySize> {
    bytes: Array<u8, Size>,
    used: usize,
}

impl<Size: ArraySize> Pad<Size> {
    pub fn new(bytes: &[u8], used: usize) -> Option<Self> {
        (used <= Size::USIZE).then_some(Pad { bytes: bytes.try_into().ok()?, used })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn used(&self) -> usize {
        self.used
    }

    /// How many more blocks this many bytes take.
    pub fn blocks_for(&self, count: usize) -> usize {
        count.saturating_sub(Size::USIZE - self.used).div_ceil(Size::USIZE)
    }

    /// Gives the data for which nothing is left.
    fn spend<'a>(&mut self, data: Data<'a>) -> Data<'a> {
        let count = data.len().min(Size::USIZE - self.used);
        let (mut head, rest) = data.split_at(count);
        head.xor_in2out(&self.bytes[self.used..][..count]);
        self.used += count;
        rest
    }

    /// `add_stream` adds the next blocks of key stream to those that it is given.
    pub(crate) fn apply(&mut self, data: Data, mut add_stream: impl FnMut(Blocks<Size>)) {
        let (blocks, tail) = self.spend(data).into_chunks();
        if !blocks.is_empty() {
            add_stream(blocks);
        }
        if !tail.is_empty() {
            (self.bytes, self.used) = (Array::default(), 0);
            add_stream(std::slice::from_mut(&mut self.bytes).into());
            self.spend(tail);
        }
    }
}

#[inline(always)]
pub(crate) fn xor(data: &mut [u8], stream: &[u8]) {
    data.iter_mut().zip(stream).for_each(|(byte, key)| *byte ^= key);
}

/// `counter` is that of the block after `pad`, and must not wrap. `widely` is `wide_chacha20::stream`, if the CPU can run it.
pub fn chacha20(
    (key, nonce): ([u8; 32], [u8; 12]),
    mut counter: u32,
    pad: &mut Pad<U64>,
    data: Data,
    widely: Option<impl Fn(&[u8; 32], &[u8; 12], u32) -> Batch>,
) {
    pad.apply(data, |mut blocks| {
        while let Some(widely) = widely.as_ref().filter(|_| blocks.len() > BATCH / 4) {
            let (mut batch, count) = (widely(&key, &nonce, counter), blocks.len().min(BATCH));
            let mut head;
            (head, blocks) = blocks.split_at(count);
            xor(batch.as_flattened_mut(), Array::slice_as_flattened(head.get_in()));
            Array::slice_as_flattened_mut(head.get_out()).copy_from_slice(batch[..count].as_flattened());
            counter += count as u32;
        }
        let mut cipher = ChaChaCore::<R20, Ietf>::new(&key.into(), &nonce.into());
        cipher.set_block_pos(counter);
        counter += blocks.len() as u32;
        cipher.apply_keystream_blocks_inout(blocks);
    });
}
