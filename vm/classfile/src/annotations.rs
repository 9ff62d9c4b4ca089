//! The attributes that hold annotations (JVMS 4.7.16 to 4.7.22), as far as they name entries of the constant pool.

use crate::{FormatError, Reader, Result};

const MAX_DEPTH: usize = 64;

/// Reads past annotations, and tells `note` of each pool index with the number of bytes from its start to the end.
pub(crate) struct Walk<'a, 'r, F> {
    pub input: &'r mut Reader<'a>,
    pub note: F,
}

impl<F: FnMut(u16, usize)> Walk<'_, '_, F> {
    fn index(&mut self) -> Result<u16> {
        let remaining = self.input.remaining();
        self.input.u16().inspect(|&index| (self.note)(index, remaining))
    }

    fn repeat(&mut self, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        (0..self.input.u16()?).try_for_each(|_| item(self))
    }

    /// Gives its type's pool index.
    pub fn annotation(&mut self, depth: usize) -> Result<u16> {
        let annotation_type = self.index()?;
        self.repeat(|this| this.index().and_then(|_name| this.element_value(depth)))?;
        Ok(annotation_type)
    }

    fn annotations(&mut self) -> Result<()> {
        self.repeat(|this| this.annotation(0).map(drop))
    }

    fn element_value(&mut self, depth: usize) -> Result<()> {
        match self.input.u8()? {
            _ if depth > MAX_DEPTH => FormatError::malformed("Annotations are nested too deeply"),
            b'e' => self.index().and_then(|_type| self.index()).map(drop),
            b'@' => self.annotation(depth + 1).map(drop),
            b'[' => self.repeat(|this| this.element_value(depth + 1)),
            _ => self.index().map(drop),
        }
    }

    fn type_annotation(&mut self) -> Result<()> {
        let target_size = match self.input.u8()? {
            0x13..=0x15 => 0,
            0x00 | 0x01 | 0x16 => 1,
            0x10..=0x12 | 0x17 | 0x42..=0x46 => 2,
            0x47..=0x4B => 3,
            0x40 | 0x41 => 6 * usize::from(self.input.u16()?),
            _ => return FormatError::malformed("Unknown target of a type annotation"),
        };
        self.input.bytes(target_size)?;
        let path_length = self.input.u8()?;
        self.input.bytes(2 * usize::from(path_length))?;
        self.annotation(0).map(drop)
    }

    fn attribute(&mut self, name: &str) -> Result<()> {
        match name {
            "AnnotationDefault" => self.element_value(0),
            "RuntimeVisibleParameterAnnotations" => (0..self.input.u8()?).try_for_each(|_| self.annotations()),
            "RuntimeVisibleTypeAnnotations" => self.repeat(Self::type_annotation),
            _ => self.annotations(),
        }
    }
}

/// The content of the attribute `name` for another pool. It is left as it is from any malformed part on, which its
/// reader will report.
pub fn renumber_annotations<E>(
    name: &str,
    content: &[u8],
    mut new_index: impl FnMut(u16) -> std::result::Result<u16, E>,
) -> std::result::Result<Vec<u8>, E> {
    let (mut places, mut renumbered) = (Vec::new(), content.to_vec());
    let note = |index, remaining| places.push((index, content.len() - remaining));
    _ = Walk { input: &mut Reader::new(content), note }.attribute(name);
    for (index, offset) in places {
        renumbered[offset..][..2].copy_from_slice(&new_index(index)?.to_be_bytes());
    }
    Ok(renumbered)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shifted(name: &str, content: &[u8]) -> Vec<u8> {
        renumber_annotations(name, content, |index| Ok::<_, ()>(index + 0x100)).unwrap()
    }

    #[test]
    fn only_the_pool_indices_change() {
        // One annotation on a throws clause, with a path of one step, whose element is an array of one enum.
        let before = b"\0\x01\x17\0\x02\x01\x03\0\0\x05\0\x01\0\x06[\0\x01e\0\x07\0\x08";
        let after = b"\0\x01\x17\0\x02\x01\x03\0\x01\x05\0\x01\x01\x06[\0\x01e\x01\x07\x01\x08";
        assert_eq!(shifted("RuntimeVisibleTypeAnnotations", before), after);
    }

    #[test]
    fn a_truncated_attribute_keeps_its_length() {
        assert_eq!(shifted("RuntimeVisibleAnnotations", b"\0\x01\0\x05\0"), b"\0\x01\x01\x05\0");
    }
}
