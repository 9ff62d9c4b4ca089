// flags: -Xss256k -XX:CompileCommand=quiet -XX:CompileCommand=exclude,*::setExclusiveOwnerThread
import java.util.concurrent.locks.ReentrantLock;

/** A stack overflow inside `lock` must not leave the lock taken and without an owner. */
public class LockAtStackEnd {
    static final ReentrantLock[] locks = new ReentrantLock[60];
    static int tried, overflows;

    /** Tries a lock at each of the deepest levels, on its way back from an overflow. */
    static void descend() {
        try {
            descend();
        } catch (StackOverflowError e) {
            overflows++;
        }
        if (tried < locks.length) locks[tried++].lock();
    }

    public static void main(String[] args) {
        // Once `lock` is compiled, the call that sets the owner is its deepest.
        for (int i = 0; i < 30_000; i++) new ReentrantLock().lock();
        int ownerless = 0;
        for (int round = 0; round < 50; round++) {
            for (int i = 0; i < locks.length; i++) locks[i] = new ReentrantLock();
            tried = 0;
            descend();
            for (ReentrantLock lock : locks) if (lock.isLocked() && !lock.isHeldByCurrentThread()) ownerless++;
        }
        System.out.println("overflowed: " + (overflows >= 50) + ", locks without an owner: " + ownerless);
    }
}
