package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.mockito.Mockito.CALLS_REAL_METHODS;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.mockConstruction;
import static org.mockito.Mockito.mockStatic;
import static org.mockito.Mockito.spy;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import java.time.Year;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.mockito.MockedStatic;

class TillTest {
    private static final List<String> BASKET = List.of("bread", "honey");

    /** So that compiled code has inlined what the tests then mock. */
    @BeforeEach
    void warmUp() {
        for (int i = 0; i < 20_000; i++) {
            assertEquals(12, new Till(new Prices()).total(BASKET));
        }
    }

    @Test
    void aFinalClassIsMocked() {
        System.out.println("The tests run on " + System.getProperty("java.vm.name") + " in " + Till.class.getModule());
        Prices prices = mock(Prices.class);
        when(prices.of("bread")).thenReturn(100);
        assertEquals(120, new Till(prices).total(BASKET));
        verify(prices).of("honey");
    }

    @Test
    void aStaticMethodIsMockedForAWhile() {
        try (MockedStatic<Prices> prices = mockStatic(Prices.class)) {
            prices.when(Prices::taxPercent).thenReturn(100);
            assertEquals(20, new Till(new Prices()).total(BASKET));
        }
        assertEquals(12, new Till(new Prices()).total(BASKET));
    }

    @Test
    void aConstructorIsMocked() {
        try (var made = mockConstruction(Prices.class)) {
            assertEquals(0, new Till(new Prices()).total(BASKET));
            assertEquals(1, made.constructed().size());
        }
    }

    @Test
    void classesOfTheLibraryAreMocked() {
        Year year = Year.of(1999);
        List<String> items = spy(new ArrayList<>(BASKET));
        try (MockedStatic<Year> years = mockStatic(Year.class, CALLS_REAL_METHODS)) {
            years.when(Year::now).thenReturn(year);
            assertEquals("1999: 12", new Till(new Prices()).receipt(items));
        }
        verify(items).iterator();
    }
}
