import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Vector;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.RecursiveTask;

/** Clusters points of boxed numbers by k-means, with fork-join tasks on two threads. */
public class ForkJoinMeans {
    static int dimensions = 5;
    static int clusters = 6;
    static ForkJoinPool pool = new ForkJoinPool(2);
    static List<Double[]> points = generate(new Random(7), 60_000);

    static List<Double[]> generate(Random random, int count) {
        List<Double[]> all = new Vector<>();
        for (int i = 0; i < count; i++) {
            Double[] point = new Double[dimensions];
            for (int d = 0; d < dimensions; d++) {
                point[d] = ((i + d) % clusters) + random.nextDouble() * 2;
            }
            all.add(point);
        }
        return all;
    }

    abstract static class Range<V> extends RecursiveTask<V> {
        final int from;
        final int to;

        Range(int from, int to) {
            this.from = from;
            this.to = to;
        }

        abstract V direct();

        abstract Range<V> part(int from, int to);

        abstract V join(V left, V right);

        @Override
        protected V compute() {
            if (to - from < 500) {
                return direct();
            }
            int middle = (from + to) >>> 1;
            Range<V> left = part(from, middle);
            Range<V> right = part(middle, to);
            left.fork();
            right.fork();
            return join(left.join(), right.join());
        }
    }

    static final class Assign extends Range<Map<Integer, List<Double[]>>> {
        final List<Double[]> centres;

        Assign(List<Double[]> centres, int from, int to) {
            super(from, to);
            this.centres = centres;
        }

        static double distance(Double[] a, Double[] b) {
            double sum = 0;
            for (int d = 0; d < dimensions; d++) {
                sum += (a[d] - b[d]) * (a[d] - b[d]);
            }
            return sum;
        }

        @Override
        Map<Integer, List<Double[]>> direct() {
            Map<Integer, List<Double[]>> groups = new HashMap<>();
            for (int i = from; i < to; i++) {
                Double[] point = points.get(i);
                int nearest = 0;
                double least = Double.MAX_VALUE;
                for (int c = 0; c < centres.size(); c++) {
                    double distance = distance(point, centres.get(c));
                    if (distance < least) {
                        least = distance;
                        nearest = c;
                    }
                }
                groups.computeIfAbsent(nearest, key -> new ArrayList<>()).add(point);
            }
            return groups;
        }

        @Override
        Assign part(int from, int to) {
            return new Assign(centres, from, to);
        }

        @Override
        Map<Integer, List<Double[]>> join(Map<Integer, List<Double[]>> left, Map<Integer, List<Double[]>> right) {
            Map<Integer, List<Double[]>> both = new HashMap<>(left);
            right.forEach((key, members) -> both.merge(key, members, (first, second) -> {
                first.addAll(second);
                return first;
            }));
            return both;
        }
    }

    static final class Sum extends Range<Double[]> {
        final List<Double[]> members;

        Sum(List<Double[]> members, int from, int to) {
            super(from, to);
            this.members = members;
        }

        @Override
        Double[] direct() {
            Double[] sum = new Double[dimensions];
            java.util.Arrays.fill(sum, 0.0);
            for (int i = from; i < to; i++) {
                sum = join(sum, members.get(i));
            }
            return sum;
        }

        @Override
        Sum part(int from, int to) {
            return new Sum(members, from, to);
        }

        @Override
        Double[] join(Double[] left, Double[] right) {
            Double[] sum = new Double[dimensions];
            for (int d = 0; d < dimensions; d++) {
                sum[d] = left[d] + right[d];
            }
            return sum;
        }
    }

    public static long run() {
        List<Double[]> centres = new ArrayList<>(points.subList(0, clusters));
        for (int round = 0; round < 5; round++) {
            List<Double[]> moved = new ArrayList<>();
            for (List<Double[]> members : pool.invoke(new Assign(centres, 0, points.size())).values()) {
                Double[] sum = pool.invoke(new Sum(members, 0, members.size()));
                for (int d = 0; d < dimensions; d++) {
                    sum[d] /= members.size();
                }
                moved.add(sum);
            }
            centres = moved;
        }
        long checksum = 0;
        for (Double[] centre : centres) {
            checksum = checksum * 31 + java.util.Arrays.hashCode(centre);
        }
        return checksum;
    }
}
