SET FOREIGN_KEY_CHECKS = 0;

CREATE PROCEDURE restock(amount int, OUT total bigint)
BEGIN
    DECLARE step int;
    IF amount > 0 THEN
        SET step = amount;
    END IF;
    SELECT name FROM teas ORDER BY id;
    UPDATE teas SET stock = stock + step;
    SELECT SUM(stock) INTO total FROM teas;
    SELECT total;
END;

SET FOREIGN_KEY_CHECKS = 1;
