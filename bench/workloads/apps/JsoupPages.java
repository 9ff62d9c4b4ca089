// classpath: jsoup.jar
// packages: libjsoup-java
import java.util.Random;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.jsoup.nodes.Element;
import org.jsoup.safety.Safelist;

/** Parses untidy HTML with jsoup, queries it with selectors, edits it, and writes it out again. */
public class JsoupPages {
    static String[] tags = {"div", "p", "span", "a", "ul", "li", "b", "table", "tr", "td", "em", "section"};
    static String[] words = {"river", "&amp;", "lantern", "meadow", "&lt;b&gt;", "north", "caf&eacute;", "signal"};
    static String[] pages = generate(new Random(11), 40);

    static String[] generate(Random random, int count) {
        String[] all = new String[count];
        for (int i = 0; i < count; i++) {
            StringBuilder page = new StringBuilder("<html><head><title>Page</title></head><body>");
            for (int part = 0; part < 25; part++) {
                element(random, page, 4);
            }
            all[i] = page.toString();
        }
        return all;
    }

    static void element(Random random, StringBuilder page, int depth) {
        String tag = tags[random.nextInt(tags.length)];
        page.append('<').append(tag).append(" class=\"c").append(random.nextInt(9)).append('"');
        page.append(tag.equals("a") ? " href='/item/" + random.nextInt(500) + "'>" : ">");
        for (int n = 1 + random.nextInt(4); n > 0; n--) {
            if (depth > 0 && random.nextInt(3) > 0) {
                element(random, page, depth - 1);
            } else {
                random.ints(6, 0, words.length).forEach(word -> page.append(words[word]).append(' '));
            }
        }
        if (random.nextInt(12) > 0) {
            page.append("</").append(tag).append('>');
        }
    }

    public static long run() {
        long checksum = 0;
        for (String page : pages) {
            Document document = Jsoup.parse(page);
            for (Element link : document.select("div a[href^=/item/1], td > a.c3")) {
                link.attr("rel", "nofollow").addClass("seen");
            }
            checksum = checksum * 31 + document.select("ul li:has(b), p.c2 ~ span").text().hashCode();
            checksum = checksum * 31 + document.outerHtml().hashCode();
        }
        return checksum + Jsoup.clean(pages[0], Safelist.basic()).hashCode();
    }
}
