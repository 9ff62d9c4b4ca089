//! The exceptions that the VM throws, by name.

macro_rules! exceptions {
    ($($variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy)]
        pub enum Exception {
            $($variant,)*
        }

        impl Exception {
            pub fn class_name(self) -> &'static str {
                match self {
                    $(Exception::$variant => concat!("java/lang/", $name),)*
                }
            }
        }
    };
}

exceptions! {
    AbstractMethod "AbstractMethodError",
    Arithmetic "ArithmeticException",
    ArrayIndexOutOfBounds "ArrayIndexOutOfBoundsException",
    ArrayStore "ArrayStoreException",
    BootstrapMethod "BootstrapMethodError",
    ClassCast "ClassCastException",
    ClassCircularity "ClassCircularityError",
    ClassFormat "ClassFormatError",
    ClassNotFound "ClassNotFoundException",
    CloneNotSupported "CloneNotSupportedException",
    IllegalAccess "IllegalAccessError",
    NotAccessible "IllegalAccessException",
    IllegalArgument "IllegalArgumentException",
    IllegalMonitorState "IllegalMonitorStateException",
    IllegalState "IllegalStateException",
    IncompatibleClassChange "IncompatibleClassChangeError",
    InInitializer "ExceptionInInitializerError",
    Instantiation "InstantiationError",
    NotInstantiable "InstantiationException",
    Internal "InternalError",
    Interrupted "InterruptedException",
    Linkage "LinkageError",
    NegativeArraySize "NegativeArraySizeException",
    NoClassDefFound "NoClassDefFoundError",
    NoSuchField "NoSuchFieldError",
    NoSuchMethod "NoSuchMethodError",
    NullPointer "NullPointerException",
    OutOfMemory "OutOfMemoryError",
    Security "SecurityException",
    StringIndexOutOfBounds "StringIndexOutOfBoundsException",
    UnsatisfiedLink "UnsatisfiedLinkError",
    UnsupportedClassVersion "UnsupportedClassVersionError",
    UnsupportedOperation "UnsupportedOperationException",
    Verify "VerifyError",
}
