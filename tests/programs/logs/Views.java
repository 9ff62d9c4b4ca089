/** Small methods whose code and graphs can be read at a glance. */
public class Views {
    static int[] cells = new int[10];

    static int pick(int key, int x) {
        switch (key) {
            case 0: return x + 1;
            case 1: case 2: case 3: case 4: return x * key;
            default: return 0;
        }
    }

    static int element(int index) {
        return cells[index];
    }

    static int sum(int[] array) {
        int sum = 0;
        for (int i = 0; i < array.length; i++) {
            sum += array[i];
        }
        return sum;
    }

    public static void main(String[] args) {
        System.gc();
        for (int i = 0; i < 20_000; i++) {
            pick(i & 7, element(i & 7) + sum(cells));
        }
    }
}
