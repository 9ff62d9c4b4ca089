//! HotSpot's switches for groups of intrinsics. Each is a short form of `DisableIntrinsic`.

macro_rules! switches {
    ($(#[doc = $help:literal] $name:ident $field:ident = $members:literal;)*) => {
        flags! { IntrinsicFlags: $(#[doc = $help] $name $field: bool = true;)* }

        impl IntrinsicFlags {
            /// The names of intrinsics, and of classes that stand for all of theirs.
            pub(crate) fn switched_off(&self) -> impl Iterator<Item = &'static str> {
                let switches = [$((self.$field, $members),)*];
                switches.into_iter().filter(|(is_on, _)| !is_on).flat_map(|(_, members)| members.split_whitespace())
            }
        }
    };
}

switches! {
    /// Replace AES, in each mode.
    UseAES aes = "_aescrypt_encryptBlock _aescrypt_decryptBlock _cipherBlockChaining_encryptAESCrypt
        _cipherBlockChaining_decryptAESCrypt _electronicCodeBook_encryptAESCrypt _electronicCodeBook_decryptAESCrypt
        _counterMode_AESCrypt";
    /// Replace AES's blocks, ECB and CBC.
    UseAESIntrinsics aes_blocks = "_aescrypt_encryptBlock _aescrypt_decryptBlock _cipherBlockChaining_encryptAESCrypt
        _cipherBlockChaining_decryptAESCrypt _electronicCodeBook_encryptAESCrypt _electronicCodeBook_decryptAESCrypt";
    /// Replace AES's counter mode.
    UseAESCTRIntrinsics aesctr = "_counterMode_AESCrypt";
    /// Replace GHASH.
    UseGHASHIntrinsics ghash = "_ghash_processBlocks";
    /// Replace ChaCha20.
    UseChaCha20Intrinsics chacha20 = "_chacha20Block";
    /// Replace Poly1305.
    UsePoly1305Intrinsics poly1305 = "_poly1305_processBlocks";
    /// Replace SHA-1, SHA-2 and SHA-3.
    UseSHA sha = "_sha_implCompress _sha2_implCompress _sha5_implCompress _sha3_implCompress _double_keccak";
    /// Replace SHA-1.
    UseSHA1Intrinsics sha1 = "_sha_implCompress";
    /// Replace SHA-224 and SHA-256.
    UseSHA256Intrinsics sha256 = "_sha2_implCompress";
    /// Replace SHA-384 and SHA-512.
    UseSHA512Intrinsics sha512 = "_sha5_implCompress";
    /// Replace SHA-3.
    UseSHA3Intrinsics sha3 = "_sha3_implCompress _double_keccak";
    /// Replace MD5.
    UseMD5Intrinsics md5 = "_md5_implCompress";
    /// Replace CRC-32.
    UseCRC32Intrinsics crc32 = "_updateCRC32 _updateBytesCRC32 _updateByteBufferCRC32";
    /// Replace CRC-32C.
    UseCRC32CIntrinsics crc32c = "_updateBytesCRC32C _updateDirectByteBufferCRC32C";
    /// Replace Adler-32.
    UseAdler32Intrinsics adler32 = "_updateBytesAdler32 _updateByteBufferAdler32";
    /// Replace Base64.
    UseBASE64Intrinsics base64 = "_base64_encodeBlock _base64_decodeBlock";
    /// Replace `BigInteger`'s products.
    UseMultiplyToLenIntrinsic multiply_to_len = "_multiplyToLen";
    /// Replace `BigInteger`'s squares.
    UseSquareToLenIntrinsic square_to_len = "_squareToLen";
    /// Replace `modPow`'s products.
    UseMontgomeryMultiplyIntrinsic montgomery_multiply = "_montgomeryMultiply";
    /// Replace `modPow`'s squares.
    UseMontgomerySquareIntrinsic montgomery_square = "_montgomerySquare";
    /// Replace `Arrays.mismatch` and `compare`.
    UseVectorizedMismatchIntrinsic vectorized_mismatch = "_vectorizedMismatch";
    /// Replace the hash of a range of an array.
    UseVectorizedHashCodeIntrinsic vectorized_hash_code = "_vectorizedHashCode";
    /// Replace `Math.sin`, `cos`, `tan`, `exp`, `log`, `log10` and `pow`.
    UseLibmIntrinsic libm = "_dsin _dcos _dtan _dlog _dlog10 _dpow _dexp";
    /// Replace `Math.fma`.
    UseFMA fma = "_fmaD _fmaF";
    /// Replace `Math.signum`.
    UseSignumIntrinsic signum = "_dsignum _fsignum";
    /// Replace `Math.copySign`.
    UseCopySignIntrinsic copy_sign = "_dcopySign _fcopySign";
    /// Replace `Math.addExact` and its kin.
    UseMathExactIntrinsics math_exact = "_addExactI _addExactL _multiplyExactI _multiplyExactL _subtractExactI
        _subtractExactL";
    /// Replace the methods of `Math` that have a name for `DisableIntrinsic`.
    InlineMathNatives math_natives = "java/lang/Math";
    /// Replace `Class.isInstance` and its kin.
    InlineClassNatives class_natives = "java/lang/Class";
    /// Replace `Unsafe`'s accesses and fences.
    InlineUnsafeOps unsafe_ops = "jdk/internal/misc/Unsafe";
    /// Replace `System.arraycopy`.
    InlineArrayCopy array_copy = "_arraycopy";
    /// Replace `Object.clone`.
    InlineObjectCopy object_copy = "_clone";
    /// Replace identity hashes.
    InlineObjectHash object_hash = "_hashCode _identityHashCode";
    /// Replace `Thread.currentThread`.
    InlineThreadNatives thread_natives = "_currentThread";
    /// Replace `Reflection.getCallerClass`.
    InlineReflectionGetCallerClass reflection_get_caller_class = "_getCallerClass";
    /// Replace `Arrays.equals`.
    SpecialArraysEquals arrays_equals = "_equalsC _equalsB";
    /// Replace `String.equals`.
    SpecialStringEquals string_equals = "_equalsL _equalsU";
    /// Replace `String.compareTo`.
    SpecialStringCompareTo string_compare_to = "_compareToL _compareToU _compareToLU _compareToUL";
    /// Replace `String.indexOf`.
    SpecialStringIndexOf string_index_of = "_indexOfL _indexOfU _indexOfUL _indexOfIL _indexOfIU _indexOfIUL
        _indexOfU_char _indexOfL_char";
    /// Replace encoding to Latin-1 and ASCII.
    SpecialEncodeISOArray encode_iso_array = "_encodeISOArray _encodeByteISOArray _encodeAsciiArray";
}
