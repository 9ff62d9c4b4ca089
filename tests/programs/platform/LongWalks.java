import java.util.Iterator;

/** A StackWalker fetches its frames in batches, from whatever depth the program asks for the next. */
public class LongWalks {
    static final StackWalker WALKER = StackWalker.getInstance();

    static long even(int depth) {
        return depth == 0 ? WALKER.walk(frames -> digest(frames.iterator(), 0)) : odd(depth - 1) + 1;
    }

    static long odd(int depth) {
        return even(depth) * 3;
    }

    /** It recurses for each frame, and now and then makes another walk. */
    static long digest(Iterator<StackWalker.StackFrame> frames, int index) {
        if (!frames.hasNext()) {
            return index;
        }
        StackWalker.StackFrame frame = frames.next();
        long inner = index % 50 == 7 ? WALKER.walk(all -> all.filter(it -> it.getMethodName().equals("digest")).count()) : 0;
        return digest(frames, index + 1) * 31 + frame.getMethodName().hashCode() + frame.getLineNumber() + inner;
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int round = 0; round < 300; round++) {
            sum = sum * 31 + even(round % 150);
        }
        System.out.println(sum);
    }
}
