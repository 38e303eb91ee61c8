CREATE TABLE teas (
    id bigint PRIMARY KEY AUTO_INCREMENT,
    name varchar(40) NOT NULL UNIQUE,
    stock int NOT NULL DEFAULT 0
);
