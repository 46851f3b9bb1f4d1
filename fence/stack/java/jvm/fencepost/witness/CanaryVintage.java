package fencepost.witness;

import org.junit.Assert;
import org.junit.Test;

/** Tests in JUnit 4 that must each fail. */
public final class CanaryVintage {
    @Test
    public void numbers() {
        Assert.assertEquals(1, 2);
    }

    @Test
    public void objects() {
        Assert.assertEquals((Object) "one", (Object) "two");
    }

    @Test
    public void truth() {
        Assert.assertTrue(false);
    }

    @Test
    public void falsehood() {
        Assert.assertFalse(true);
    }

    @Test
    public void otherLibraries() throws ReflectiveOperationException {
        Libraries.fail();
    }
}
