package shop;

import java.util.ArrayList;
import java.util.List;
import lanner.jit.Jit;
import lanner.jit.JitTest;
import lanner.jit.View;
import shop.Prices.Discount;
import shop.Prices.Money;

class PricesTest {
    private final List<Money> prices = new ArrayList<>(List.of(new Money(250), new Money(1999), new Money(75)));
    private final Discount tenPercent = cents -> cents - cents / 10;

    @JitTest
    void unitsAreSummedWithVectors(Jit jit) {
        int[] quantities = new int[2000];
        jit.compile(Prices.class, "units", () -> Prices.units(quantities))
                .assertVectorized()
                .assertNoDeoptimization(() -> Prices.units(new int[3]));
    }

    @JitTest
    void aTotalMakesNoGarbage(Jit jit) {
        jit.compile(Prices.class, "total", () -> Prices.total(prices, tenPercent))
                .assertNoAllocation()
                .assertNoLock()
                .assertInlined(Discount.class, "apply")
                .assertSnapshot(View.INLINING);
    }

    @JitTest
    void commasAreCountedInPlace(Jit jit) {
        jit.compile(Prices.class, "countCommas", () -> Prices.countCommas("tea,250,2"))
                .assertNoRangeCheckInLoop()
                .assertSnapshot(View.SSA);
    }
}
