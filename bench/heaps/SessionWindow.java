// Run it with -Xmx2g.
import java.util.ArrayList;
import java.util.List;

/** The last half million sessions, about 600 MB. Each lives long enough to grow old, then dies. */
public class SessionWindow {
    record Session(byte[] token, List<String> pages) {}

    static final Session[] window = new Session[500_000];
    static int next;

    static {
        for (int i = 0; i < window.length; i++) {
            window[i] = open();
        }
    }

    static Session open() {
        List<String> pages = new ArrayList<>();
        for (int page = 0; page < 8; page++) {
            pages.add("/item/" + page);
        }
        return new Session(new byte[600], pages);
    }

    public static long run() {
        long pages = 0;
        for (int request = 0; request < 5_000; request++) {
            pages += window[next].pages().size();
            window[next] = open();
            next = (next + 1) % window.length;
        }
        return pages;
    }
}
