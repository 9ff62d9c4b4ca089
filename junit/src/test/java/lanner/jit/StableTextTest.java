package lanner.jit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class StableTextTest {
    private static void assertRenamed(String expected, String text) {
        assertEquals(expected, StableText.of(View.INLINING, text));
    }

    @Test
    void serialNumbersFollowTheOrderOfAppearanceAndStayDistinct() {
        assertRenamed("A$$Lambda#1::run A$$Lambda#2.arg$1 A$$Lambda#1",
                "A$$Lambda$14/0x0000000020a4c000::run A$$Lambda$9/0x0000000020a40000.arg$1 A$$Lambda$14/0x0000000020a4c000");
        assertRenamed("A::lambda$f$#1 A::lambda$f$#2 B::lambda$f$#1", "A::lambda$f$7 A::lambda$f$3 B::lambda$f$3");
        assertRenamed("a.A$#1$#1::lambda$f$#1 a.A$#2Local", "a.A$4$2::lambda$f$0 a.A$3Local");
        assertRenamed("jdk.proxy#1.$Proxy#1 LambdaForm$MH#1", "jdk.proxy2.$Proxy14 LambdaForm$MH/0x0000000020a4c000");
    }

    @Test
    void anAddressGetsANumber() {
        assertRenamed("{1: address#1} atomic_add null, address#1, 1 add v1, 547204929L",
                "{1: 547204928L} atomic_add null, 547204928L, 1 add v1, 547204929L");
    }

    @Test
    void otherNumbersStay() {
        String text = "v12: ref = load_field<a.Utf8$Reader2.this$0> v1, 0x4000000000000000";
        assertRenamed(text, text);
    }
}
