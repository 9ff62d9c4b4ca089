// classpath: clojure.jar:spec.alpha.jar:core.specs.alpha.jar
// packages: libclojure-java
import clojure.java.api.Clojure;
import clojure.lang.IFn;

/** Clojure: lazy sequences, persistent maps, multimethods, and transactions on two threads. */
public class ClojureData {
    static String source = """
            (defn orders [n]
              (map (fn [i] {:id i :customer (mod (* i 7919) 211) :kind (nth [:book :tool :food] (mod i 3))
                            :lines (vec (for [j (range (inc (mod i 4)))] {:price (+ 3 (mod (* i j) 97)) :count (inc j)}))})
                   (range n)))
            (defmulti tax :kind)
            (defmethod tax :book [_] 5)
            (defmethod tax :tool [order] (+ 19 (count (:lines order))))
            (defmethod tax :default [_] 7)
            (defn total [{:keys [lines] :as order}]
              (* (tax order) (transduce (map #(* (:price %) (:count %))) + lines)))
            (defn report [n]
              (->> (orders n)
                   (filter #(pos? (mod (:id %) 11)))
                   (group-by :customer)
                   (map (fn [[customer all]] [customer (reduce + (map total all)) (frequencies (map :kind all))]))
                   (sort-by second)
                   (reduce (fn [acc [customer sum kinds]] (update-in acc [(mod customer 10) (count kinds)] (fnil + 0) sum)) {})
                   hash))
            (defn transfers [accounts from n]
              (dotimes [i n]
                (dosync (alter (accounts (+ from (mod i 50))) - i)
                        (alter (accounts (+ from (mod (* i 7) 50))) + i))))
            (defn bank [n]
              (let [accounts (vec (repeatedly 100 #(ref 0)))
                    other (doto (Thread. ^Runnable #(transfers accounts 50 n)) .start)]
                (transfers accounts 0 n)
                (.join other)
                (hash (mapv deref accounts))))
            (fn [] (+ (long (report 30000)) (bank 8000)))
            """;
    static IFn main = (IFn) Clojure.var("clojure.core", "load-string").invoke(source);

    public static long run() {
        return (Long) main.invoke();
    }
}
