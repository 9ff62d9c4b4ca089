import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import javax.crypto.Cipher;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** The parts of the class library that take too many lines to set up in a template. */
final class Library {
    private static final String[] MODES = {"CTR", "CBC", "ECB", "CFB"};
    private static final Cipher[] CIPHERS = new Cipher[MODES.length];
    private static final ByteBuffer DIRECT = ByteBuffer.allocateDirect(4096);

    static ByteBuffer direct(byte[] bytes, int start, int count) {
        return DIRECT.clear().put(bytes, start, Math.min(count, DIRECT.capacity())).flip();
    }

    /** Encrypts whole blocks with AES, and gives a hash of the target. */
    static int crypt(int mode, byte[] source, int from, int count, byte[] target, int to) {
        try {
            if (CIPHERS[mode] == null) {
                CIPHERS[mode] = Cipher.getInstance("AES/" + MODES[mode] + "/NoPadding");
            }
            IvParameterSpec vector = MODES[mode].equals("ECB") ? null : new IvParameterSpec(new byte[16]);
            CIPHERS[mode].init(Cipher.ENCRYPT_MODE, new SecretKeySpec(new byte[16 + 8 * (from & 1)], "AES"), vector);
            CIPHERS[mode].doFinal(source, from, count & -16, target, to);
            return java.util.Arrays.hashCode(target);
        } catch (GeneralSecurityException e) {
            return -1;
        }
    }
}
