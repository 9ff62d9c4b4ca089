import static org.apache.spark.sql.functions.avg;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.countDistinct;
import static org.apache.spark.sql.functions.sum;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/** Two Spark jobs that shuffle: a word count on RDDs, and an SQL join. Its argument is the seed of their data. */
public class Sales {
    static final int EXECUTORS = 2;
    static final int PARTITIONS = 8;
    static final List<Integer> PARTITION_NUMBERS = List.of(0, 1, 2, 3, 4, 5, 6, 7);

    static List<String> sentences(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        List<String> sentences = new ArrayList<>();
        for (int i = 0; i < 200_000; i++) {
            StringBuilder sentence = new StringBuilder();
            for (int word = 0; word < 12; word++) {
                sentence.append(" w").append(random.nextInt(1 + random.nextInt(20_000)));
            }
            sentences.add(sentence.substring(1));
        }
        return sentences;
    }

    static Object countWords(JavaSparkContext context, long seed) {
        TreeMap<String, Integer> counts = new TreeMap<>(context.parallelize(PARTITION_NUMBERS, PARTITIONS)
                .flatMap(partition -> sentences(100 * seed + partition).iterator())
                .flatMap(sentence -> List.of(sentence.split(" ")).iterator())
                .mapToPair(word -> new Tuple2<>(word, 1))
                .reduceByKey(Integer::sum)
                .collectAsMap());
        return counts.size() + " words, " + counts.firstEntry() + ", hash " + counts.hashCode();
    }

    static Object sumSales(SparkSession spark, long seed) {
        Dataset<Row> sales = spark.range(0, 5_000_000, 1, PARTITIONS)
                .selectExpr("pmod(xxhash64(id, " + seed + "), 50000) as customer", "id % 997 as amount");
        Dataset<Row> customers = spark.range(50_000).selectExpr("id as customer", "concat('region ', id % 5) as region");
        return sales.join(customers.hint("merge"), "customer")
                .groupBy("region")
                .agg(sum("amount"), avg("amount"), countDistinct(col("customer")))
                .orderBy("region")
                .collectAsList();
    }

    public static void main(String[] args) throws Exception {
        long seed = Long.parseLong(args[0]);
        SparkSession spark = SparkSession.builder().getOrCreate();
        JavaSparkContext context = new JavaSparkContext(spark.sparkContext());
        // The driver is listed too.
        while (context.sc().statusTracker().getExecutorInfos().length <= EXECUTORS) {
            Thread.sleep(20);
        }
        long start = System.nanoTime();
        System.out.println("result " + countWords(context, seed));
        long middle = System.nanoTime();
        System.out.println("result " + sumSales(spark, seed));
        long end = System.nanoTime();
        System.out.printf("time first job %.1f s, second job %.1f s%n", (middle - start) / 1e9, (end - middle) / 1e9);
        System.out.println("vm " + context.parallelize(PARTITION_NUMBERS, PARTITIONS)
                .map(partition -> System.getProperty("java.vm.name")).distinct().collect());
        spark.stop();
    }
}
