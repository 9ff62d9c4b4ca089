// classpath: lucene-core-8.7.0.jar
// packages: liblucene8-java
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Random;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.IntPoint;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.PhraseQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.Directory;

/** Builds a Lucene index in memory, and searches it for terms, phrases and ranges. */
public class LuceneSearch {
    static Random random = new Random(23);
    static String[] words =
            random.ints(5000, 0, 1 << 30).mapToObj(n -> "w" + Integer.toString(n, 36)).toArray(String[]::new);
    static String[] texts = random.ints(3000, 20, 100).mapToObj(LuceneSearch::text).toArray(String[]::new);

    static String text(int length) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < length; i++) {
            text.append(words[random.nextInt(1 + random.nextInt(1 + random.nextInt(words.length)))]).append(' ');
        }
        return text.toString();
    }

    static Query query(int i) {
        Query common = new TermQuery(new Term("body", words[i % 20]));
        Query rare = new TermQuery(new Term("body", words[i]));
        return switch (i % 3) {
            case 0 -> new PhraseQuery(2, "body", words[i % 7], words[i % 11 + 7]);
            case 1 -> new BooleanQuery.Builder().add(common, Occur.SHOULD).add(rare, Occur.SHOULD).build();
            default -> new BooleanQuery.Builder()
                    .add(common, Occur.MUST)
                    .add(IntPoint.newRangeQuery("number", i, i + 1500), Occur.FILTER)
                    .build();
        };
    }

    public static long run() {
        try (Directory directory = new ByteBuffersDirectory()) {
            try (IndexWriter writer = new IndexWriter(directory, new IndexWriterConfig(new StandardAnalyzer()))) {
                for (int i = 0; i < texts.length; i++) {
                    Document document = new Document();
                    document.add(new TextField("body", texts[i], Field.Store.NO));
                    document.add(new IntPoint("number", i));
                    writer.addDocument(document);
                }
            }
            long checksum = 0;
            try (DirectoryReader reader = DirectoryReader.open(directory)) {
                IndexSearcher searcher = new IndexSearcher(reader);
                for (int i = 0; i < 600; i++) {
                    for (ScoreDoc hit : searcher.search(query(i), 10).scoreDocs) {
                        checksum = checksum * 31 + hit.doc;
                    }
                }
            }
            return checksum;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
