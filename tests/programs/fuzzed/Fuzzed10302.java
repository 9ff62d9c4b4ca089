public class Fuzzed10302 extends Trial {
    static long m14(int k, int p4, int p5, boolean rare, Object p3, long[] p7, String p8, int n, int by, Node[] p9, long[] p6, Node p1, Shape p2) {
        try {
            for (byte i11 = 120; i11 > 0 && i11 < 120 + (n & 15); i11++) {
                try {
                    see(bits(0x80000000L));
                    p1.d += (new int[44]).length;
                } finally {
                    Integer v12 = Integer.rotateRight((switch (p4 & 3) { case 0 -> by; case 2 -> 1000003; default -> k; }), 1), w13 = ((int)i11);
                    if ((by <= 0)) kept = v12;
                    see(v12 + w13 + bits(v12 == w13));
                }
                if (rare) p5 += p4;
            }
            check(rare, p5, ((Long.MIN_VALUE != 1L) ? p1 : p1));
        } catch (Failure e10) {
            see(e10.code);
            if (e10.node != null) e10.node.i++;
        }
        return p1.l;
    }
    static Node m32(long[] p22, int k, String p24, int p18, Object p17, Node[] p25, Node p15, int[] p21, Shape p16, long[] p23, int p19, int n, int[] p20, boolean rare, int by) {
        p18 += n;
        m14(k, p19, p19, rare, p17, p23, p24, n, by, p25, p23, p15, p16);
        if (((Object) Shape.Plain.make(1)) instanceof Node v26) {
            try {
                if (((Object) v26) instanceof Node v27) {
                    int v28 = 0;
                    for (int i29 = longLimit; i29 >= 0; i29--) {
                        v28 = 31 * v28 + i29;
                        p21[i29 & 15] += v28;
                    }
                    v27.d += 65535;
                    see(bits(v28));
                }
                v26.l += Long.MIN_VALUE;
            } finally {
                see(bits(p23[1]));
                p23[k] = Long.MIN_VALUE;
                see(bits(p23[1]));
            }
            Node v30 = v26;
            for (int i31 = 0; i31 < n >> 2; i31++) {
                v30 = new Node(v30.i + n, v30.l + i31, v30.d, v26);
                if (rare) escaped = v30;
            }
            see(v30.i + v30.l);
        }
        see(p15.i + p15.l);
        see(bits(p19));
        return new Node(0x40000000);
    }
    static int opaque46(int k, int[] p36, int n, Node p33, int p35, Object p34, long p37, int by, long[] p38, boolean rare) {
        if (rare) opaqueVisit(p33);
        Node v39 = new Node((p35 * java.util.Arrays.hashCode(p36)));
        synchronized (v39) {
            e41: for (long v40 : p38) {
                try {
                    e44: for (int i43 = 0; i43 != (n & 7); i43++) {
                        v39.c += Double.compare(Double.NEGATIVE_INFINITY, ((double) Math.sqrt(0.1)));
                    }
                    check(rare, (-1), ((8 < by) ? v39.next : new Node(1)));
                } catch (Failure e42) {
                    see(e42.code);
                    if (e42.node != null) e42.node.i++;
                }
                Node v45 = new Node(Double.compare((3.0 * 3.0), (1e19 * (-0.0))), ((1L << by) - (0x80000000L % (v40 | 1))), Math.fma(0.1, (2.0 % (-1.0)), Double.NEGATIVE_INFINITY), new Node(((-128) >> 0x40000000)));
                see(v45.i + v45.l);
            }
            if ((n == 17)) opaqueVisit(v39);
        }
        see(p33.i + p33.l);
        see(bits(p35));
        see(bits(p37));
        return Shape.Plain.make(1).apply(p35);
    }
    long call(int method, Inputs in) {
        switch (method) {
            case 0: return bits(m14(in.offset(), in.anInt(), in.anInt(), in.rare(), in.object(), (long[]) in.array(5, long.class), in.text(), in.limit(), in.divisor(), in.nodes(), (long[]) in.array(5, long.class), in.node(), in.shape()));
            case 1: return bits((kept = m32((long[]) in.array(5, long.class), in.offset(), in.text(), in.anInt(), in.object(), in.nodes(), in.node(), (int[]) in.array(4, int.class), in.shape(), (long[]) in.array(5, long.class), in.anInt(), in.limit(), (int[]) in.array(4, int.class), in.rare(), in.divisor())) == null);
            case 2: return bits(opaque46(in.offset(), (int[]) in.array(4, int.class), in.limit(), in.node(), in.anInt(), in.object(), in.aLong(), in.divisor(), (long[]) in.array(5, long.class), in.rare()));
            default: return 0;
        }
    }
    int methods() { return 3; }
    long seed() { return 10302L; }
    public static void main(String[] args) { System.out.println(new Fuzzed10302().getAsLong()); }
}
