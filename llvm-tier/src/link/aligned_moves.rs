//! Makes the moves of wide vectors take any address.
//!
//! A frame is aligned only to 16 bytes. LLVM knows that where it spills a register. But where it emulates an instruction
//! of the Vector API through a slot of its own, it may move the vector as if that slot were aligned to its size.

use iced_x86::{Decoder, DecoderOptions, Mnemonic};

const FRAME_ALIGNMENT: usize = 16;
/// In the bits of a VEX or EVEX prefix that stand for 0x66 and 0xF3, which tell `vmovdqa` from `vmovdqu`.
const OTHER_PREFIX: u8 = 0b11;
/// From the opcodes of `vmovups` and `vmovupd` to those of their aligned forms.
const OPCODE_DISTANCE: u8 = 0x18;

/// Each form has the length of the other.
pub fn loosen(code: &mut [u8]) {
    let instructions = Decoder::new(64, code, DecoderOptions::NONE).into_iter();
    let wide = instructions.filter(|it| it.memory_size().size() > FRAME_ALIGNMENT);
    for (start, mnemonic) in wide.map(|it| (it.ip() as usize, it.mnemonic())).collect::<Vec<_>>() {
        let (prefix, opcode) = match code[start] {
            0xC5 => (start + 1, start + 2),
            0xC4 => (start + 2, start + 3),
            0x62 => (start + 2, start + 4),
            _ => continue,
        };
        match mnemonic {
            Mnemonic::Vmovdqa | Mnemonic::Vmovdqa32 | Mnemonic::Vmovdqa64 => code[prefix] ^= OTHER_PREFIX,
            Mnemonic::Vmovaps | Mnemonic::Vmovapd => code[opcode] -= OPCODE_DISTANCE,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use iced_x86::Mnemonic::*;

    use super::*;

    #[test]
    fn each_encoding_of_a_wide_move_loses_its_alignment() {
        let moves: [(&[u8], Mnemonic); 6] = [
            (&[0xC5, 0xFD, 0x7F, 0x65, 0xD0], Vmovdqu),
            (&[0xC4, 0xC1, 0x7C, 0x28, 0x00], Vmovups),
            (&[0xC5, 0xFD, 0x29, 0x45, 0xE0], Vmovupd),
            (&[0x62, 0xF1, 0xFD, 0x48, 0x6F, 0x45, 0xFF], Vmovdqu64),
            (&[0x62, 0xF1, 0x7C, 0x48, 0x29, 0x45, 0xFF], Vmovups),
            (&[0xC5, 0xF8, 0x28, 0x45, 0xF0], Vmovaps),
        ];
        let mut code = moves.map(|it| it.0).concat();
        loosen(&mut code);
        let found = Decoder::new(64, &code, DecoderOptions::NONE).into_iter().map(|it| (it.len(), it.mnemonic()));
        assert_eq!(found.collect::<Vec<_>>(), moves.map(|it| (it.0.len(), it.1)));
    }
}
