//! Access and property flags of classes, fields and methods.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access(pub u16);

macro_rules! access_flags {
    ($($name:ident $test:ident = $bit:literal;)*) => {
        impl Access {
            $(
                pub const $name: u16 = $bit;

                #[inline]
                pub const fn $test(self) -> bool {
                    self.0 & $bit != 0
                }
            )*
        }
    };
}

access_flags! {
    PUBLIC is_public = 0x0001;
    PRIVATE is_private = 0x0002;
    PROTECTED is_protected = 0x0004;
    STATIC is_static = 0x0008;
    FINAL is_final = 0x0010;
    SUPER is_super = 0x0020;
    SYNCHRONIZED is_synchronized = 0x0020;
    VOLATILE is_volatile = 0x0040;
    VARARGS is_varargs = 0x0080;
    NATIVE is_native = 0x0100;
    INTERFACE is_interface = 0x0200;
    ABSTRACT is_abstract = 0x0400;
    MODULE is_module = 0x8000;
}
