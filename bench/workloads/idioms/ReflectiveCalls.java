import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;

/** Copies beans by reflection, as a mapper does: through members in a table, and through some that are constants. */
public class ReflectiveCalls {
    public static class Bean {
        public int count;
        public long total;
        public String name = "";

        public int getCount() { return count; }
        public long getTotal() { return total; }
        public String getName() { return name; }
        public void setCount(int value) { count = value; }
        public void setTotal(long value) { total = value; }
        public void setName(String value) { name = value; }
    }

    static final Constructor<Bean> NEW;
    static final Method GET_COUNT;
    static final Field TOTAL;
    static Method[] getters = new Method[3], setters = new Method[3];
    static Field[] fields = new Field[3];
    static int beans = 100_000;

    static {
        try {
            String[] names = {"Count", "Total", "Name"};
            for (int i = 0; i < names.length; i++) {
                getters[i] = Bean.class.getMethod("get" + names[i]);
                setters[i] = Bean.class.getMethod("set" + names[i], getters[i].getReturnType());
                fields[i] = Bean.class.getField(names[i].toLowerCase(java.util.Locale.ROOT));
            }
            NEW = Bean.class.getConstructor();
            GET_COUNT = Bean.class.getMethod("getCount");
            TOTAL = Bean.class.getField("total");
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static Bean copyByMethods(Bean from) throws ReflectiveOperationException {
        Bean to = NEW.newInstance();
        for (int i = 0; i < getters.length; i++) {
            setters[i].invoke(to, getters[i].invoke(from));
        }
        return to;
    }

    static Bean copyByFields(Bean from) throws ReflectiveOperationException {
        Bean to = NEW.newInstance();
        for (Field field : fields) {
            field.set(to, field.get(from));
        }
        return to;
    }

    public static long run() throws ReflectiveOperationException {
        Bean bean = new Bean();
        for (int i = 0; i < beans; i++) {
            bean = copyByFields(copyByMethods(bean));
            bean.count += i & 7;
            TOTAL.setLong(bean, TOTAL.getLong(bean) * 31 + (Integer) GET_COUNT.invoke(bean));
        }
        return bean.total;
    }
}
