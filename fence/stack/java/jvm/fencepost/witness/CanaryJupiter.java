package fencepost.witness;

import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;

/** Tests in JUnit Jupiter that must each fail. */
public final class CanaryJupiter {
    @Test
    public void numbers() {
        Assertions.assertEquals(1, 2);
    }

    @Test
    public void objects() {
        Assertions.assertEquals((Object) "one", (Object) "two");
    }

    @Test
    public void truth() {
        Assertions.assertTrue(false);
    }

    @Test
    public void falsehood() {
        Assertions.assertFalse(true);
    }

    @Test
    public void otherLibraries() throws ReflectiveOperationException {
        Libraries.fail();
    }
}
