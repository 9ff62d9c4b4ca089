//! The modes of AES whose blocks do not wait for each other. The `aes` crate compiles each for the CPU, together with its
//! own code, so a batch stays in registers. The `ctr` and `cbc` crates take three times as long.

use aes::cipher::consts::{U4, U16};
use aes::cipher::{
    Array, BlockCipherDecBackend, BlockCipherDecClosure, BlockCipherEncBackend, BlockCipherEncClosure, BlockSizeUser,
    ParBlocks,
};

use crate::stream::xor;
use crate::{Block, Blocks};

/// Counter mode.
pub struct Counting<'a, 'b> {
    pub counter: &'a mut u128,
    pub blocks: Blocks<'b, U16>,
}

impl BlockSizeUser for Counting<'_, '_> {
    type BlockSize = U16;
}

impl BlockCipherEncClosure for Counting<'_, '_> {
    #[inline(always)]
    fn call<B: BlockCipherEncBackend<BlockSize = U16>>(self, cipher: &B) {
        let batch_size = size_of::<ParBlocks<B>>() / size_of::<Block>();
        let (mut counter, mut rest) = (*self.counter, self.blocks);
        while !rest.is_empty() {
            // Within a batch only the counter's last byte changes, which takes one addition for each vector.
            let count = batch_size.min(rest.len()).min(256 - usize::from(counter as u8));
            let mut blocks;
            (blocks, rest) = rest.split_at(count);
            if count == batch_size {
                // The constant length lets the compiler unroll this copy.
                add_stream(blocks.split_at(batch_size).0, &stream_from(counter, cipher));
            } else if count > batch_size / 4 {
                add_stream(blocks, &stream_from(counter, cipher));
            } else {
                for index in 0..count {
                    let mut block = counter_block(counter, index as u64);
                    cipher.encrypt_block_inplace(&mut block);
                    blocks.get(index).xor_in2out(&block);
                }
            }
            counter = counter.wrapping_add(count as u128);
        }
        *self.counter = counter;
    }
}

/// `index` is added to the last byte alone.
#[inline(always)]
fn counter_block(counter: u128, index: u64) -> aes::Block {
    let (high, low) = (((counter >> 64) as u64).swap_bytes(), (counter as u64).swap_bytes());
    let mut block = aes::Block::default();
    block[..8].copy_from_slice(&high.to_le_bytes());
    block[8..].copy_from_slice(&low.wrapping_add(index << 56).to_le_bytes());
    block
}

#[inline(always)]
fn stream_from<B: BlockCipherEncBackend<BlockSize = U16>>(counter: u128, cipher: &B) -> ParBlocks<B> {
    let mut stream = ParBlocks::<B>::default();
    for (block, index) in stream.iter_mut().zip(0..) {
        *block = counter_block(counter, index);
    }
    cipher.encrypt_par_blocks_inplace(&mut stream);
    stream
}

/// The stream may be the longer. It goes by four blocks, which is the widest vector.
#[inline(always)]
fn add_stream(blocks: Blocks<U16>, stream: &[aes::Block]) {
    let (mut fours, mut rest) = blocks.into_chunks::<U4>();
    let count = fours.len();
    for (index, stream) in stream.as_chunks::<4>().0[..count].iter().enumerate() {
        let mut sum = *fours.get(index).get_in();
        xor(Array::slice_as_flattened_mut(&mut sum), Array::slice_as_flattened(stream));
        *fours.get(index).get_out() = sum;
    }
    for index in 0..rest.len() {
        rest.get(index).xor_in2out(&stream[4 * count + index]);
    }
}

/// Decryption in CBC mode. The source has one block more than the target: the one before the first.
pub struct Unchaining<'a> {
    pub source: &'a [aes::Block],
    pub target: &'a mut [aes::Block],
}

impl BlockSizeUser for Unchaining<'_> {
    type BlockSize = U16;
}

impl BlockCipherDecClosure for Unchaining<'_> {
    #[inline(always)]
    fn call<B: BlockCipherDecBackend<BlockSize = U16>>(self, cipher: &B) {
        let (batches, rest) = ParBlocks::<B>::slice_as_chunks_mut(self.target);
        let mut source = self.source;
        for target in batches {
            let mut batch = ParBlocks::<B>::from_fn(|index| source[1..=target.len()][index]);
            cipher.decrypt_par_blocks_inplace(&mut batch);
            xor(Array::slice_as_flattened_mut(&mut batch), Array::slice_as_flattened(&source[..target.len()]));
            (source, *target) = (&source[target.len()..], batch);
        }
        for (target, pair) in rest.iter_mut().zip(source.windows(2)) {
            let mut block = pair[1];
            cipher.decrypt_block_inplace(&mut block);
            xor(&mut block, &pair[0]);
            *target = block;
        }
    }
}
