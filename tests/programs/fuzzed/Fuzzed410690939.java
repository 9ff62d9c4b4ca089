public class Fuzzed410690939 extends Trial {
    static char m21(int k, short[] p7, char[] p8, int[] p11, short p5, int p4, int[] p10, int by, double p12, Shape p2, Node p1, int n, double[] p13, double[] p14, short[] p6, boolean rare, Object p3, char[] p9, String p15) {
        p8[(n & 31)] -= ((n <= by) ? ((char) 32) : Character.MIN_VALUE);
        Node v16 = new Node(Math.addExact((65535 / (by | 1)) >> 16, k + 1), (Long.MIN_VALUE - (0x100000000L / (p4 | 1))), p12, ((((char) 0x8000) == 'a') ? (rare ? new Node(1) : p1) : p1));
        if ((by > 0)) p11[k] += (Math.subtractExact(p4 >> 16, k + 1) - p10[k]);
        v16.i = n;
        if (rare) return ((char) n);
        Node v17 = new Node(1), w18 = new Node(2);
        for (int i19 = 0; i19 < n >> 2; i19++) {
            Node e20 = v17;
            v17 = w18;
            w18 = e20;
            v17.i += p10[(n + k)];
        }
        w18.c -= ((by > 0) ? ((char) p4) : ((char) by));
        see(bits(p5));
        see(bits(p4));
        see(bits(p12));
        see(p1.i + p1.l);
        see(v16.i + v16.l);
        see(v17.i + v17.l);
        see(w18.i + w18.l);
        return 'a';
    }
    long call(int method, Inputs in) {
        switch (method) {
            case 0: return bits(m21(in.offset(), (short[]) in.array(2, short.class), (char[]) in.array(3, char.class), (int[]) in.array(4, int.class), (short) in.anInt(), in.anInt(), (int[]) in.array(4, int.class), in.divisor(), in.aDouble(), in.shape(), in.node(), in.limit(), (double[]) in.array(7, double.class), (double[]) in.array(7, double.class), (short[]) in.array(2, short.class), in.rare(), in.object(), (char[]) in.array(3, char.class), in.text()));
            case 1: return Fuzzed410690939Raw.raw(in.anInt(), in.divisor(), in.aLong(), (int[]) in.array(4, int.class), in.node());
            default: return 0;
        }
    }
    int methods() { return 2; }
    long seed() { return 410690939L; }
    public static void main(String[] args) { System.out.println(new Fuzzed410690939().getAsLong()); }
}
