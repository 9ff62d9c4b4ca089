//! AES and its modes. ECB and CBC take whole blocks.

use aes::cipher::consts::U16;
use aes::cipher::{Array, BlockCipherDecrypt, BlockCipherEncrypt, BlockModeEncrypt, InnerIvInit, IvState, KeyInit};
use aes::{Aes128, Aes192, Aes256};

use crate::modes::{Counting, Unchaining};
use crate::stream::xor;
use crate::{Block, Data, Pad};

/// An expanded key.
pub enum Aes {
    Short(Aes128),
    Middle(Aes192),
    Long(Aes256),
}

macro_rules! for_any_size {
    ($aes:expr, |$cipher:ident| $work:expr) => {
        match $aes {
            Aes::Short($cipher) => $work,
            Aes::Middle($cipher) => $work,
            Aes::Long($cipher) => $work,
        }
    };
}

impl Aes {
    /// `None` unless the key has 16, 24 or 32 bytes.
    pub fn new(key: &[u8]) -> Option<Aes> {
        match key.len() {
            16 => Aes128::new_from_slice(key).ok().map(Aes::Short),
            24 => Aes192::new_from_slice(key).ok().map(Aes::Middle),
            _ => Aes256::new_from_slice(key).ok().map(Aes::Long),
        }
    }

    pub fn encrypt_block(&self, block: &mut Block) {
        for_any_size!(self, |cipher| cipher.encrypt_block(block.into()))
    }

    pub fn decrypt_block(&self, block: &mut Block) {
        for_any_size!(self, |cipher| cipher.decrypt_block(block.into()))
    }

    pub fn encrypt_ecb(&self, data: Data) {
        for_any_size!(self, |cipher| cipher.encrypt_blocks_inout(data.into_chunks().0))
    }

    pub fn decrypt_ecb(&self, data: Data) {
        for_any_size!(self, |cipher| cipher.decrypt_blocks_inout(data.into_chunks().0))
    }

    /// `chain` is the block of cipher text before these, and becomes the last of them.
    pub fn encrypt_cbc(&self, chain: &mut Block, data: Data) {
        for_any_size!(self, |cipher| {
            let mut mode = cbc::Encryptor::inner_iv_init(cipher, &Array(*chain));
            mode.encrypt_blocks_inout(data.into_chunks().0);
            *chain = mode.iv_state().0;
        })
    }

    pub fn decrypt_cbc(&self, chain: &mut Block, source: &[u8], target: &mut [u8]) {
        let (source, target) = (Array::slice_as_chunks(source).0, Array::slice_as_chunks_mut(target).0);
        let (Some((first, target)), Some(last)) = (target.split_first_mut(), source.last()) else { return };
        *first = source[0];
        self.decrypt_block(&mut first.0);
        xor(first, chain);
        for_any_size!(self, |cipher| cipher.decrypt_with_backend(Unchaining { source, target }));
        *chain = last.0;
    }

    /// `counter` is that of the block after `pad`.
    pub fn apply_ctr(&self, counter: &mut Block, pad: &mut Pad<U16>, data: Data) {
        let mut number = u128::from_be_bytes(*counter);
        pad.apply(data, |blocks| {
            for_any_size!(self, |cipher| cipher.encrypt_with_backend(Counting { counter: &mut number, blocks }))
        });
        *counter = number.to_be_bytes();
    }
}
