// flags: -Xmx400m
/** Interns more strings than any fixed table held. */
public class Interned {
    public static void main(String[] args) {
        String[] kept = new String[4_300_000];
        for (int i = 0; i < kept.length; i++) kept[i] = Integer.toString(i).intern();
        int same = 0;
        for (int i = 0; i < kept.length; i += 1000) same += kept[i] == Integer.toString(i).intern() ? 1 : 0;
        System.out.println(same + " " + (kept[4_200_000] == "4200000"));
    }
}
